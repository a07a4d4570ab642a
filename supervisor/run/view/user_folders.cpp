#include "supervisor/run/view/user_folders.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>

namespace supervisor {
namespace {

constexpr std::pair<std::string_view, const char*> kBaseFolders[] = {
    {".cache/", "XDG_CACHE_HOME"},
    {".config/", "XDG_CONFIG_HOME"},
    {".local/share/", "XDG_DATA_HOME"},
};

void addMatches(const Path& folder, std::string_view pattern, std::vector<Path>& found) {
  const size_t slash = pattern.find('/');
  const bool isLast = slash == pattern.npos;
  const std::string name(pattern.substr(0, slash));
  if (name.find_first_of("*[") == name.npos) {
    if (!isLast) return addMatches(folder / name, pattern.substr(slash + 1), found);
    Path path = name == "." ? folder : folder / name;
    if (statusOf(path)) found.push_back(std::move(path));
    return;
  }
  const ipc::Fd opened = openSubfolder(AT_FDCWD, folder / ".");
  if (!opened) return;
  const bool isAnyDepth = name == "**";
  const std::string glob(isAnyDepth ? pattern.substr(slash + 1) : name);
  for (const FolderEntry& entry : entriesOf(opened.get())) {
    if (isAnyDepth && entry.type == DT_DIR) addMatches(folder / entry.name, pattern, found);
    if (fnmatch(glob.c_str(), entry.name.c_str(), FNM_PERIOD | FNM_EXTMATCH) != 0) continue;
    if (isLast || isAnyDepth) {
      found.push_back(folder / entry.name);
    } else if (entry.type == DT_DIR) {
      addMatches(folder / entry.name, pattern.substr(slash + 1), found);
    }
  }
}

}  // namespace

std::vector<std::string> wordsOf(std::string_view list) {
  std::vector<std::string> words;
  while (!list.empty()) {
    const std::string& word = words.emplace_back(list.substr(0, list.find(' ')));
    list.remove_prefix(std::min(word.size() + 1, list.size()));
  }
  return words;
}

Path pathInVariable(const char* name) {
  const char* value = getenv(name);
  if (value == nullptr || *value != '/') return {};
  const std::string_view list = value;
  const Path path = Path(list.substr(0, list.find(':'))).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

Path userFolder(const Path& home, const Path& relative) {
  for (const auto& [usual, variable] : kBaseFolders) {
    if (!relative.native().starts_with(usual)) continue;
    const Path base = pathInVariable(variable);
    if (!base.empty()) return base / relative.native().substr(usual.size());
  }
  return home / relative;
}

bool isGeneralFolder(const Path& folder, const Path& home) {
  const Path real = follow(folder).end;
  const auto holds = [&](const Path& inner) { return isWithin(follow(inner).end, real); };
  return holds(home) || holds(home / ".local") || holds(home / ".local/bin") ||
         holds(home / "bin") || holds("/tmp") || holds("/var/tmp") ||
         std::ranges::any_of(kBaseFolders,
                             [&](const auto& it) { return holds(userFolder(home, it.first)); });
}

std::vector<Path> matchesBelow(const Path& root, std::string_view patterns) {
  std::vector<Path> found;
  for (const std::string& pattern : wordsOf(patterns)) {
    if (!pattern.starts_with('!')) {
      addMatches(root, pattern, found);
      continue;
    }
    std::erase_if(
        found, [&](const Path& it) { return fnmatch(&pattern[1], it.filename().c_str(), 0) == 0; });
  }
  return found;
}

std::string abbreviated(const Path& path, const Path& home) {
  return isWithin(path, home) ? "~" + path.native().substr(home.native().size()) : path.native();
}

}  // namespace supervisor
