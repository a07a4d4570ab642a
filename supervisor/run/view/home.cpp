#include "supervisor/run/view/home.h"

#include <fcntl.h>
#include <unistd.h>

#include "supervisor/helpers/launcher.h"
#include "supervisor/record/files.h"
#include "supervisor/record/state_folder.h"
#include "supervisor/record/trees.h"
#include "supervisor/settings/preset.h"

namespace supervisor {
namespace {

Path placeOfHome(const Project& project, const RunSettings& run) {
  if (!run.profile.empty()) return Path("profiles") / keyOfName(run.profile);
  const Path place = Path("workspaces") / keyOfWorkspace(project, run);
  // No other program of the project is to find an agent's login.
  return run.preset ? place / "agents" / keyOfName(run.preset->name) : place;
}

}  // namespace

Account Account::current() {
  Account account{.name = "user", .group = "user", .shell = "/bin/sh"};
  const auto known =
      askLauncher(launcher::Message::of(launcher::Request::Account)).take<launcher::Words>();
  if (!known.at(0).empty()) account = {known[0], known[0], known.at(1), known.at(2)};
  if (!known.at(3).empty()) account.group = known[3];
  if (const char* shell = getenv("SHELL")) account.shell = shell;
  if (const char* home = getenv("HOME"); home != nullptr && *home == '/') account.home = home;
  // A service's account may have the root for a home, or none.
  if (!account.home.is_absolute() || follow(account.home).end == "/") {
    account.home = Path("/home") / account.name;
  }
  return account;
}

std::string keyOfWorkspace(const Project& project, const RunSettings& run) {
  return run.workspace.empty() ? keyOfProject(project.root) : keyOfName(run.workspace);
}

Path lastingHome(const Project& project, const RunSettings& run) {
  const Path place = versionedFolder(placeOfHome(project, run));
  const ipc::Fd folder = openIn(AT_FDCWD, place.native(), O_PATH);
  // The sandbox can change the mode of its home.
  if (fchmodat(folder.get(), "home", S_IRWXU, 0) < 0) makeFolders(folder.get(), "home");
  return place / "home";
}

}  // namespace supervisor
