#include "supervisor/run/view/search_path.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "policy/confine/bwrap.h"
#include "supervisor/record/state_folder.h"
#include "supervisor/record/trees.h"
#include "supervisor/settings/diagnostics.h"
#include "supervisor/settings/shell_word.h"

namespace supervisor {
namespace {

std::vector<Path> searchedFolders(const Path& home) {
  std::vector<Path> folders = policy::searchPath();
  if (std::ranges::count(folders, home / ".local/bin") == 0) folders.push_back(home / ".local/bin");
  return folders;
}

// Adds the mounts without which `name` cannot start. Returns the host's file, if there is one.
Path findLacking(const std::string& name, const Layout& layout, const Path& home,
                 std::set<Path>& lacking) {
  std::vector<Path> candidates = {name};
  if (name.find('/') == std::string::npos) {
    candidates = searchedFolders(home);
    for (Path& folder : candidates) folder /= name;
  }
  std::optional<Trail> outside;
  for (const Path& candidate : candidates) {
    if (const auto inside = layout.find(candidate); inside && isProgram(*inside)) return *inside;
    if (const Trail trail = follow(candidate); !outside && isProgram(trail.end)) outside = trail;
  }
  if (!outside) return {};
  // Where such a link leads is the choice of whoever could write there, and no ground for advice.
  if (std::ranges::any_of(outside->links,
                          [&](const auto& it) { return layout.writes(it.place); })) {
    return {};
  }
  const Path installation = installationOf(*outside, home);
  if (!layout.shows(outside->end)) lacking.insert(installation);
  for (const Trail::Link& link : outside->links) {
    if (layout.shows(link.place) ||
        (lacking.contains(installation) && isWithin(link.place, installation)))
      continue;
    lacking.insert(link.place);
  }
  return outside->end;
}

}  // namespace

bool isProgram(const Path& file) {
  return hasType(file, S_IFREG) && access(file.c_str(), X_OK) == 0;
}

std::string interpreterOf(const Path& script) {
  const auto status = statusOf(script);
  if (!status || !S_ISREG(status->st_mode)) return "";
  const ipc::Fd file = openWithoutLinks(script, O_RDONLY | O_NONBLOCK);
  const std::string start = file ? ipc::readAll(file.get(), 256, script.native()) : "";
  if (!start.starts_with("#!")) return "";
  std::istringstream line(start.substr(2, start.find('\n') - 2));
  std::string word;
  while (line >> word && (word.ends_with("/env") || word.starts_with('-'))) {
  }
  return word;
}

Path installationOf(const Trail& program, const Path& home) {
  const auto isTooWide = [&](const Path& it) {
    return isWithin(home / ".local", it) || it == "/tmp";
  };
  const Path first = program.links.empty() ? program.end : program.links.back().place;
  for (const Path& file : {first, program.end}) {
    const Path folder = file.parent_path();
    if (folder.filename() != "bin" && folder.filename() != "shims") continue;
    const Path prefix = folder.parent_path();
    if (!isTooWide(prefix) && isWithin(program.end, prefix)) return prefix;
  }
  Path folder;
  for (const Path& name : program.end.parent_path()) {
    if ((folder /= name).filename() == "node_modules") break;
  }
  return isTooWide(folder) || folder.filename() == "bin" ? program.end : folder;
}

std::string innerSearchPath(const Layout& layout, const Path& home) {
  std::vector<std::string> kept;
  for (const Path& folder : searchedFolders(home)) {
    if (folder == home / ".local/bin" || layout.find(folder)) kept.push_back(folder);
  }
  return fmt::to_string(fmt::join(kept, ":"));
}

void noteExposed(const Path& share) {
  const Path state = stateFolder();
  const Path note = Path(launcher::kExposedFolder) / keyOfProject(share);
  const ipc::Fd notes = makeFolders(openWithoutLinks(state, O_PATH).get(), note.parent_path());
  if (symlinkat(share.c_str(), notes.get(), note.filename().c_str()) < 0) {
    if (errno == EEXIST) return;
    ipc::throwErrno("cannot make " + (state / note).native());
  }
  for (const Path& folder : policy::searchPath()) {
    if (!isWithin(follow(folder).end, share)) continue;
    showWarning(fmt::format(
        "the sandbox can write {}, which is on your PATH; jailbox takes no program from there "
        "until you remove the link {}",
        folder.native(), (state / note).native()));
  }
}

void requireProgram(const std::string& name, const Layout& layout, const Path& home) {
  std::set<Path> lacking;
  const Path file = findLacking(name, layout, home, lacking);
  if (const std::string interpreter = interpreterOf(file); !interpreter.empty()) {
    findLacking(interpreter, layout, home, lacking);
  }
  if (lacking.empty()) return;
  std::string flags;
  for (const Path& path : lacking) flags += " --mount " + shellWord(path);
  throw std::runtime_error(
      fmt::format("{} needs files that the sandbox does not see; add{}", name, flags));
}

}  // namespace supervisor
