#include "supervisor/helpers/git_client.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "ipc/digest.h"
#include "ipc/git_file.h"
#include "supervisor/helpers/stand_in_key.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;
using ipc::bytes;

constexpr const char* kUsersVariables[] = {
    "HOME",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
    "TZ",
};

// The sandbox has its own of these, or no use for them.
constexpr std::string_view kUnseen[] = {"bin",   "boot",   "dev",  "lib",  "lib32",
                                        "lib64", "libx32", "proc", "sbin", "sys"};

// A script that stands in for git would need a shell.
bool isBinary(const fs::path& program) {
  const ipc::Fd file(open(program.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return file && fs::is_regular_file(program) && ipc::readAll(file.get(), 2, "git") != "#!";
}

// A git folder, an included config and a store of objects may each lie anywhere.
void showHost(Sandbox& sandbox, const std::vector<std::string>& writable) {
  for (const fs::directory_entry& entry : fs::directory_iterator("/")) {
    if (std::ranges::count(kUnseen, entry.path().filename().native()) > 0) continue;
    std::error_code unreadable;
    if (entry.is_symlink(unreadable)) {
      sandbox.mounts.push_back({Mount::Link, entry.path(), fs::read_symlink(entry)});
    } else if (entry.is_directory(unreadable)) {
      sandbox.mounts.push_back({Mount::ReadOnly, entry.path(), entry.path()});
    }
  }
  sandbox.mounts.push_back({Mount::ReadOnlyIfPresent, "/dev/shm", "/dev/shm"});
  for (const std::string& folder : writable) {
    sandbox.mounts.push_back({Mount::Writable, folder, folder});
  }
}

// At the paths that a run sees, since git's own files name them.
std::vector<std::string> showStage(Sandbox& sandbox, const GitPlace& place,
                                   const GitClient::Brief& brief) {
  const fs::path libraries = brief.program.parent_path().parent_path() / "lib";
  // Those of a git that was installed apart from the system.
  if (libraries != "/usr/lib" && libraries != "/lib") {
    sandbox.mounts.push_back({Mount::ReadOnlyIfPresent, libraries, libraries});
  }
  sandbox.mounts.push_back({Mount::ReadOnly, brief.program, brief.program});
  sandbox.mounts.push_back(
      {Mount::ReadOnly, place.offeredInside(), place.folder / ipc::kGitOffered});
  const auto kind = brief.furnishes ? Mount::Writable : Mount::ReadOnly;
  std::vector<std::string> shown = {place.project.root};
  sandbox.mounts.push_back({kind, shown.back(), place.files});
  if (!brief.top.empty() && brief.top != place.project.root) {
    shown.push_back(brief.top / ".git");
    sandbox.mounts.push_back({kind, shown.back(), place.folder / ipc::kGitOuter});
  }
  return brief.furnishes ? shown : std::vector<std::string>();
}

std::vector<std::string> usersEnvironment() {
  std::vector<std::string> variables;
  for (const char* name : kUsersVariables) {
    if (const char* value = getenv(name)) variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

Child launch(const GitPlace& place, const GitClient::Brief& brief) {
  Child::Launch launch{"git", {place.project}};
  launch.sandbox.mounts.push_back({Mount::Devices, "/dev"});
  if (brief.transit) launch.sandbox.pass(*brief.transit);
  std::vector<std::string> writable = brief.writable, environment;
  if (brief.role == GitClient::Role::STAGE) {
    writable = showStage(launch.sandbox, place, brief);
  } else {
    showHost(launch.sandbox, writable);
    environment = usersEnvironment();
  }
  ipc::Draft<ipc::ToGit> message;
  auto setup = message->initSetup();
  setup.setRole(brief.role);
  setup.setProject(bytes(place.project.root.native()));
  setup.setStage(bytes(place.stage));
  setup.setFolder(bytes(place.folder.native()));
  setup.setFiles(bytes(place.files.native()));
  setup.setOfferedInside(bytes(place.offeredInside().native()));
  setup.setProgram(bytes(brief.program.native()));
  setup.setSigns(brief.signs);
  ipc::fill(setup.initEnvironment(ipc::count(environment)), environment);
  ipc::fill(setup.initWritable(ipc::count(writable)), writable);
  ipc::fill(setup.initShares(ipc::count(brief.shares)), brief.shares);
  if (brief.rules != nullptr) {
    ipc::fill(setup.initExclude(ipc::count(brief.rules->exclude)), brief.rules->exclude);
    ipc::fill(setup.initAllow(ipc::count(brief.rules->allow)), brief.rules->allow);
    setup.setStandInKey(bytes(standInKey()));
  }
  Child child(std::move(launch));
  child.sendSetup(message);
  child.channel().setMaxFrame(ipc::kMaxGitFrame);
  // A first pack takes as long as it takes. The helper itself ends a git that an agent could stall.
  child.channel().setTimeout(std::chrono::hours(1));
  return child;
}

}  // namespace

fs::path GitPlace::offeredInside() const {
  return "/run/jailbox/git/" + ipc::sha256Hex(project.root.native()).substr(0, 16);
}

std::optional<fs::path> findGit(const Project& project) {
  const auto program = policy::findOnPath(
      "git", [&](const fs::path& it) { return distrustFor(project)(it) || !isBinary(it); });
  return program ? std::optional(fs::canonical(*program)) : std::nullopt;
}

GitClient::GitClient(const GitPlace& place, const Brief& brief) : Client(launch(place, brief)) {}

ipc::Frame GitClient::await(Turn turn) {
  if (!std::exchange(isReady_, true)) wallsIn(awaitFirst(Turn::GitStarting));
  ipc::Frame frame = receive(turn);
  const auto reply = frame.as<ipc::FromGit>();
  if (reply.isFailed()) throw GitFailure(ipc::copy(reply.getFailed()));
  return frame;
}

ipc::Frame GitClient::ask(Request& request, Turn turn) {
  send(request);
  return await(turn);
}

}  // namespace supervisor
