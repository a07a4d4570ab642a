#include "supervisor/run/detachment.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "ipc/exec.h"
#include "supervisor/helpers/launcher.h"

namespace supervisor {
namespace {

constexpr size_t kMaxWords = size_t{1} << 20;

// Its children inherit both variables, but the second names only the process that systemd started.
bool isMainProcessOfService() {
  const char* started = getenv("SYSTEMD_EXEC_PID");
  return getenv("NOTIFY_SOCKET") != nullptr && started != nullptr &&
         started == std::to_string(getpid());
}

// Our own are all closed on exec.
std::vector<int> inheritedDescriptors() {
  std::vector<int> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int fd = std::stoi(entry.path().filename());
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0) found.push_back(fd);
  }
  return found;
}

}  // namespace

Detachment::Detachment() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    winsize found{};
    if (ioctl(fd, TIOCGWINSZ, &found) == 0 && found.ws_row != 0 && found.ws_col != 0) size_ = found;
  }
  if (isMainProcessOfService()) return;

  inherited_ = inheritedDescriptors();
  wordsIn_ = ipc::makeMemoryFile("");
  ipc::check(fcntl(wordsIn_.get(), F_SETFL, O_APPEND), "fcntl");
  const std::string again = fmt::format("/proc/self/fd/{}", wordsIn_.get());
  wordsOut_ = ipc::Fd(ipc::check(open(again.c_str(), O_RDONLY | O_CLOEXEC), again));
  auto [parents, childs] = ipc::makeSocketPair();
  const pid_t child = forkWithLine(launcher::Scope::Everything, /*takesOver=*/true);
  toOther_ = std::move(child == 0 ? childs : parents);
  childs = {};
  if (child != 0) waitFor(child);
}

void Detachment::waitFor(pid_t child) const {
  // Not the socket's end, which a copy of the child could put off.
  const ipc::Fd process(
      static_cast<int>(ipc::check(syscall(SYS_pidfd_open, child, 0), "pidfd_open")));
  pollfd either[] = {{.fd = toOther_.get(), .events = POLLIN},
                     {.fd = process.get(), .events = POLLIN}};
  ipc::check(TEMP_FAILURE_RETRY(poll(either, 2, -1)), "poll");
  char session[64] = {};
  const bool hasStarted =
      either[0].revents != 0 && read(either[0].fd, session, sizeof session - 1) > 0;
  int status = 0;
  if (!hasStarted) ipc::check(waitpid(child, &status, 0), "waitpid");

  const std::string words = laterWords();
  if (hasStarted) ipc::writeAll(toOther_.get(), "!", "cannot answer");
  std::fputs(words.c_str(), stderr);
  // For a script. A terminal has it in the banner.
  if (hasStarted && isatty(STDOUT_FILENO) == 0) std::puts(session);
  std::fflush(stdout);
  _exit(ipc::exitStatusOf(status));
}

void Detachment::leaveTerminal() const {
  const ipc::Fd nothing(ipc::check(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null"));
  ipc::check(dup2(nothing.get(), STDIN_FILENO), "dup2");
  if (isService()) return;
  ipc::check(setsid(), "setsid");
  // Whoever reads such a pipe, as ssh or make may, would wait for the end of the run.
  for (const int fd : inherited_) close(fd);
  ipc::check(dup2(nothing.get(), STDOUT_FILENO), "dup2");
  ipc::check(dup2(wordsIn_.get(), STDERR_FILENO), "dup2");
}

void Detachment::announce(const std::string& session) {
  char answer = 0;
  // The answer says that the banner has been read, and so is not among the later words.
  if (toOther_ && (write(toOther_.get(), session.data(), session.size()) < 0 ||
                   TEMP_FAILURE_RETRY(read(toOther_.get(), &answer, 1)) != 1)) {
    throw std::runtime_error("the start was interrupted");
  }
  hasAnnounced_ = true;
}

std::string Detachment::laterWords() const {
  return ipc::readAll(wordsOut_.get(), kMaxWords, "cannot read the messages");
}

}  // namespace supervisor
