#include "supervisor/run/agent/program.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "policy/confine/bwrap.h"
#include "supervisor/run/view/search_path.h"
#include "supervisor/run/view/user_folders.h"

namespace supervisor {
namespace {

// Empty if there is none.
Path findProgram(const std::string& name, const std::vector<Path>& folders) {
  if (name.starts_with('/')) return isProgram(follow(name).end) ? name : "";
  for (const Path& folder : folders) {
    if (isProgram(follow(folder / name).end)) return folder / name;
  }
  return {};
}

// npm puts a package's dependencies beside it, such as the binary that Codex's script starts.
Path packagesAround(const Path& file) {
  Path folder;
  for (const Path& name : file.parent_path()) {
    if ((folder /= name).filename() == "node_modules") return folder;
  }
  return {};
}

// It may be another project's. Its dot files are then that project's caches, with its variables
// compiled in, and records of where each package came from.
bool shelvePackages(Shelf& shelf, const std::string& label, const Path& packages) {
  constexpr std::string_view kOfPrograms[] = {".bin", ".bun", ".deno", ".pnpm", ".store"};
  if (shelf.layout().shows(packages)) return true;
  const ipc::Fd folder = openSubfolder(AT_FDCWD, packages);
  if (!folder || !shelf.add(label, packages)) return false;
  for (const FolderEntry& entry : entriesOf(folder.get())) {
    if (entry.name.starts_with('.') && std::ranges::count(kOfPrograms, entry.name) == 0) {
      shelf.hide(packages / entry.name);
    }
  }
  for (const char* file : {".pnpm/lock.yaml", "npm/npmrc"}) shelf.hide(packages / file);
  return true;
}

// Not all of it: people make one right in a project, and add their variables to its scripts.
void shelveVirtualenvOf(Shelf& shelf, const std::string& label, const Path& file) {
  const Path prefix = file.parent_path().parent_path();
  if (!statusOf(prefix / "pyvenv.cfg") || shelf.layout().shows(prefix / "pyvenv.cfg")) return;
  for (const Path& part : matchesBelow(prefix, "bin lib lib64 pyvenv.cfg")) shelf.add(label, part);
  for (const Path& script : matchesBelow(prefix, "bin/*activate*")) shelf.hide(script);
}

// Those of a Python that is installed at `prefix`, or that `pip install --user` has put there.
void shelvePythonLibraries(Shelf& shelf, const std::string& label, const Path& prefix) {
  const ipc::Fd libraries = openSubfolder(AT_FDCWD, prefix / "lib");
  if (!libraries || shelf.layout().shows(prefix / "lib")) return;
  for (const FolderEntry& entry : entriesOf(libraries.get())) {
    if (entry.name.starts_with("python3") || entry.name.starts_with("libpython3")) {
      shelf.add(label, prefix / "lib" / entry.name);
    }
  }
}

void shelveProgram(Shelf& shelf, const std::string& label, const Path& program, bool usesPython) {
  const Trail trail = follow(program);
  if (const Path packages = packagesAround(trail.end); !packages.empty()) {
    shelvePackages(shelf, label, packages);
  }
  for (const Trail::Link& link : trail.links) shelveVirtualenvOf(shelf, label, link.place);
  shelveVirtualenvOf(shelf, label, trail.end);
  const Path folder = trail.end.parent_path();
  if (usesPython && folder.filename() == "bin") {
    shelvePythonLibraries(shelf, label, folder.parent_path());
  }
  shelf.add(label, program);
}

}  // namespace

Path findAgent(const Preset& preset, const Project& project) {
  std::vector<Path> folders = policy::searchPath();
  folders.emplace_back(expandHome("~/.local/bin"));
  for (const std::string& folder : preset.search) folders.emplace_back(expandHome(folder));
  folders.push_back(project.root / "node_modules/.bin");
  std::erase_if(folders, [](const Path& folder) { return !folder.is_absolute(); });
  const std::string& name = preset.command.front();
  Path program = findProgram(expandHome(name), folders);
  if (!program.empty()) return program;
  throw std::runtime_error(fmt::format(
      "{} is not installed: there is no program {}{}; {}if it is elsewhere, give its path as "
      "`command` under [presets.{}] in config.toml",
      preset.title, name, name.find('/') == name.npos ? " on your PATH" : "",
      preset.install.empty() ? "" : fmt::format("install it with `{}`, or ", preset.install),
      preset.name));
}

void shelveAgent(Shelf& shelf, const Preset& preset, const Path& program) {
  for (const std::string& path : preset.needs) shelf.addInstallation(preset.name, expandHome(path));
  // What a sandbox could have written names no further file to show.
  const Trail trail = follow(program);
  if (!shelf.admits(trail)) return;
  const std::string interpreter = interpreterOf(trail.end);
  const bool usesPython = Path(interpreter).filename().native().starts_with("python");
  shelveProgram(shelf, preset.name, program, usesPython);
  const Path found = interpreter.empty() ? "" : findProgram(interpreter, policy::searchPath());
  if (!found.empty() && shelf.admits(follow(found))) {
    shelveProgram(shelf, found.filename(), found, usesPython);
  }
}

void shelveAgentAlone(Shelf& shelf, const Preset& preset, const Path& program) {
  for (const std::string& path : preset.needs) shelf.addInstallation(preset.name, expandHome(path));
  if (shelf.admits(follow(program))) shelveProgram(shelf, preset.name, program, false);
}

void shelvePackagesOf(Shelf& shelf, const std::string& name) {
  const Path program = findProgram(name, policy::searchPath());
  if (program.empty()) return;
  const Trail trail = follow(program);
  const Path packages = packagesAround(trail.end);
  if (!packages.empty() && shelf.admits(trail) &&
      shelvePackages(shelf, program.filename(), packages)) {
    shelf.bridge(program);
  }
}

}  // namespace supervisor
