#include "supervisor/launcher/begin.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "ipc/exec.h"
#include "ipc/xdg.h"
#include "supervisor/launcher/server.h"

namespace supervisor::launcher {
namespace {

namespace fs = std::filesystem;
using policy::Rights;

// These become the auditor, and write nothing.
constexpr std::string_view kReadLogs[] = {"log", "verify"};
// These change no project, and make no state folder.
constexpr std::string_view kOnlyLook[] = {
    "",        "-h",     "--help",  "--version", "abort",    "accept", "allow",
    "approve", "diff",   "discard", "exec",      "extend",   "pause",  "prune",
    "publish", "reject", "resume",  "scan",      "sessions", "stages", "status"};
// These may land changes, but start no agent and no command of the user's.
constexpr std::string_view kOnlyLand[] = {"apply", "attach", "review", "undo"};

Standing standingOf(std::string_view command) {
  if (std::ranges::count(kOnlyLook, command) > 0) return Standing::Looks;
  return std::ranges::count(kOnlyLand, command) > 0 ? Standing::Lands : Standing::Starts;
}

// Later, a name service is out of reach.
void fillInHome() {
  if (const char* home = getenv("HOME"); home != nullptr && *home == '/') return;
  if (const passwd* user = getpwuid(getuid())) setenv("HOME", user->pw_dir, 1);
}

// Whoever needs a folder that cannot be had finds that out again, and says so.
std::vector<fs::path> stateFolders() try {
  return ipc::xdgFolders("XDG_STATE_HOME", ".local/state");
} catch (const std::runtime_error&) {
  return {};
}

// Landlock can grant only what exists.
void makeFolder(const fs::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) == 0 || errno != ENOENT) return;
  makeFolder(folder.parent_path());
  mkdir(folder.c_str(), S_IRWXU);
}

std::vector<TrialPlace> makeTrialPlaces(fs::path sessions) {
  std::error_code unusable;
  fs::path temporary = fs::temp_directory_path(unusable);
  if (unusable || access(temporary.c_str(), W_OK) != 0) temporary = "/tmp";
  while (!fs::exists(fs::symlink_status(sessions, unusable))) sessions = sessions.parent_path();
  std::vector<TrialPlace> places = {{temporary}, {sessions}};
  for (TrialPlace& place : places) {
    place.path = place.parent / ".jailbox-doctor-XXXXXX";
    if (mkdtemp(place.path.data()) == nullptr) place = {place.parent, "", errno};
  }
  return places;
}

policy::Planner plannerOf(const Words& own) {
  policy::Planner planner{{{"/dev/null", Rights::Write},
                           {"/dev/ptmx", Rights::Write},
                           {"/dev/tty", Rights::Write},
                           {"/sys/fs/cgroup", Rights::Write}}};
  for (const std::string& folder : own) planner.writable.push_back({folder, Rights::Own});
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (isatty(stream) == 0) continue;
    planner.writable.push_back({fmt::format("/proc/self/fd/{}", stream), Rights::Write});
  }
  return planner;
}

// Every user can read the arguments, and they may hold the password of a proxy.
void takeOwnName(std::span<char*> arguments) {
  constexpr std::string_view kName = "jailbox-launcher";
  if (arguments.empty()) return;
  const size_t room = arguments.back() + std::strlen(arguments.back()) - arguments.front();
  std::memset(arguments.front(), 0, room);
  kName.copy(arguments.front(), room);
  prctl(PR_SET_NAME, kName.data());
}

// It ends when its lines close, and holds no stream for whose end somebody may wait.
void standApart(int line) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  const int nothing = ipc::check(open("/dev/null", O_RDWR), "/dev/null");
  ipc::check(ipc::placeDescriptors({nothing, nothing, nothing, line}), "cannot keep the line");
}

}  // namespace

Beginning begin(std::span<char*> arguments, NoteKeeper keepNotes) {
  ipc::fillStandardDescriptors();
  fillInHome();
  const std::string command = arguments.size() > 1 ? arguments[1] : "";
  if (std::ranges::count(kReadLogs, command) > 0)
    return {policy::confinePlanner({.executes = true})};

  const Standing standing = standingOf(command);
  const std::vector<fs::path> state = stateFolders();
  std::vector<TrialPlace> trials;
  if (command == "doctor") {
    trials = makeTrialPlaces(state.empty() ? "/" : state.front() / "sessions");
  } else if (standing != Standing::Looks && !state.empty()) {
    makeFolder(state.front());
  }
  Words own;
  for (const fs::path& folder : state) own.push_back(realPathOf(folder));
  for (const TrialPlace& trial : trials) own.push_back(realPathOf(trial.path));
  std::erase(own, "");

  // Were this inherited as ignored, nobody could learn how a child ended.
  signal(SIGCHLD, SIG_DFL);
  auto [ours, theirs] = ipc::makeSocketPair();
  const pid_t launcher = ipc::check(fork(), "cannot start a process");
  if (launcher != 0)
    return {policy::confinePlanner(plannerOf(own)), std::move(ours), launcher, trials};

  try {
    takeOwnName(arguments);
    standApart(theirs.get());
    serve(ipc::Fd(STDERR_FILENO + 1), standing, own, keepNotes);
  } catch (const std::exception&) {
    // Each of its lines tells its holder that it has gone.
  }
  for (const TrialPlace& trial : trials) rmdir(trial.path.c_str());
  _exit(EXIT_SUCCESS);
}

}  // namespace supervisor::launcher
