#include "supervisor/run/view/lost_programs.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "policy/confine/bwrap.h"
#include "policy/units.h"
#include "supervisor/run/view/search_path.h"
#include "supervisor/run/view/user_folders.h"
#include "supervisor/settings/shell_word.h"

namespace supervisor {
namespace {

constexpr size_t kMaxNamedPrograms = 3;

// Each holds thousands of links, and none to anything of the user's.
bool isDistributions(const Path& folder) {
  return folder == "/usr/bin" || folder == "/usr/sbin" || folder == "/bin" || folder == "/sbin" ||
         isWithin(folder, "/nix/store") || isWithin(folder, "/gnu/store");
}

bool canRun(const Path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         access(file.c_str(), X_OK) == 0;
}

std::string describeReplacement(const Path& folder, const std::vector<std::string>& names,
                                const Shelf& shelf) {
  const std::string sentence =
      fmt::format("another version stands in for {} of {}",
                  policy::listSome(names, kMaxNamedPrograms), abbreviated(folder, shelf.home()));
  std::set<Path> mounts;
  for (const std::string& name : names) {
    const Trail trail = follow(folder / name);
    // Where such a link leads is no ground for advice.
    if (shelf.mayBePlanted(trail)) return sentence + "; a sandbox could have made that link";
    mounts.insert(installationOf(trail, shelf.home()));
  }
  if (mounts.size() > kMaxNamedPrograms) mounts = {folder};
  std::string flags;
  for (const Path& path : mounts) flags += " --mount " + shellWord(path);
  return fmt::format("{}; for yours, add{}", sentence, flags);
}

}  // namespace

LostPrograms::LostPrograms(Shelf& shelf) : shelf_(shelf) {
  for (const Path& folder : policy::searchPath()) {
    const Trail trail = follow(folder);
    if (!trail.exists) continue;
    if (shelf_.layout().shows(trail.end)) shelf_.bridge(folder);
    // Under WSL, the PATH ends with Windows's, which takes seconds to list.
    const bool isWindows = isWithin(trail.end, "/mnt/c") && !shelf_.layout().shows(trail.end);
    const bool isSkipped = isWindows || isDistributions(trail.end);
    entries_.push_back({folder, isSkipped ? std::vector<std::string>() : mend(folder, trail.end)});
  }
}

std::vector<std::string> LostPrograms::mend(const Path& folder, const Path& real) {
  const Layout& layout = shelf_.layout();
  const ipc::Fd opened = openSubfolder(AT_FDCWD, real);
  if (!opened) return {};
  const auto reaches = [&](const Path& program) {
    return layout.shows(follow(program).end) && shelf_.bridge(program);
  };
  const bool isShown = layout.shows(real) && layout.find(folder);
  // A manager's shims are hundreds of links to one program.
  std::map<std::string, bool> targets;
  const auto leadsOn = [&](const std::string& text) {
    const auto [known, isNew] = targets.emplace(text, true);
    const Path target = (real / text).lexically_normal();
    // Most links lead to a file close by, which saves following them a name at a time.
    if (isNew && (text.starts_with('/') || !hasType(target, S_IFREG) || !layout.shows(target))) {
      known->second = reaches(real / text);
    }
    return known->second;
  };
  std::vector<std::string> lost;
  for (const auto& [name, type] : entriesOf(opened.get())) {
    const bool isLink = type == DT_LNK;
    const bool isThere = isShown ? !isLink || leadsOn(linkText(opened.get(), name))
                                 : (isLink || layout.shows(real / name)) &&
                                       reaches(folder / name) && layout.find(folder / name);
    if (!isThere && type != DT_DIR) lost.push_back(name);
  }
  std::ranges::sort(lost);
  return lost;
}

std::vector<std::string> LostPrograms::replacements() const {
  const Layout& layout = shelf_.layout();
  std::vector<Path> folders = {shelf_.home() / ".local/bin"};
  for (const Entry& entry : entries_) folders.push_back(entry.folder);
  // Each with where the host keeps it, by which nearly every name is settled in one call.
  std::map<Path, Path> inside;
  for (const Path& folder : folders) {
    if (const auto kept = layout.find(folder); kept && !kept->empty())
      inside.emplace(*kept, folder);
  }
  const auto findInside = [&](const Path& program) {
    return layout.find(program).value_or(Path());
  };

  std::vector<std::string> sentences;
  for (const Entry& entry : entries_) {
    const std::span earlier(entries_.data(), &entry);
    std::vector<std::string> replaced;
    for (const std::string& name : entry.lost) {
      const auto hasOther = [&](const auto& it) {
        return statusOf(it.first / name) && canRun(findInside(it.second / name));
      };
      const auto comesFirst = [&](const Entry& it) { return canRun(it.folder / name); };
      const Path program = entry.folder / name;
      if (std::ranges::any_of(inside, hasOther) && canRun(program) &&
          std::ranges::none_of(earlier, comesFirst) && findInside(program) != follow(program).end) {
        replaced.push_back(name);
      }
    }
    if (!replaced.empty()) {
      sentences.push_back(describeReplacement(entry.folder, replaced, shelf_));
    }
  }
  return sentences;
}

}  // namespace supervisor
