#include "supervisor/helpers/launcher.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ipc/exec.h"

namespace supervisor {
namespace {

using launcher::Message;
using launcher::Request;
using launcher::Scope;

constexpr int kMillisecondsForLauncher = 2000;

/// There is one for each process.
struct OwnLine {
  ipc::Fd socket;
  pid_t launcher = 0;
  /// A pidfd, while the launcher is a child of this process.
  ipc::Fd child;
  bool isGivenUp = false;
};

OwnLine& ownLine() {
  static OwnLine line;
  return line;
}

void awaitLauncher() {
  ownLine().socket = {};
  const ipc::Fd child = std::move(ownLine().child);
  pollfd exited{.fd = child.get(), .events = POLLIN};
  siginfo_t end{};
  if (child && poll(&exited, 1, kMillisecondsForLauncher) > 0) {
    waitid(P_PIDFD, exited.fd, &end, WEXITED);
  }
}

}  // namespace

LauncherLine::LauncherLine(ipc::Fd line, pid_t launcher) {
  if (!line) return;
  ownLine() = {std::move(line), launcher,
               ipc::Fd(static_cast<int>(syscall(SYS_pidfd_open, launcher, 0)))};
}

LauncherLine::~LauncherLine() {
  awaitLauncher();
}

pid_t launcherId() {
  return ownLine().launcher;
}

Message askLauncher(const Message& request) {
  request.send(ownLine().socket.get());
  std::optional<Message> reply = Message::receive(ownLine().socket.get());
  if (!reply) throw std::runtime_error("the launcher has ended");
  if (const auto fault = reply->take<std::string>(); !fault.empty())
    throw std::runtime_error(fault);
  return std::move(*reply);
}

void presentCharter(const Charter& charter) {
  askLauncher(Message::of(Request::Charter, charter));
}

void narrowLine(Scope scope) {
  if (!ownLine().socket || ownLine().isGivenUp) return;
  const bool leaves = askLauncher(Message::of(Request::Narrow, scope)).take<bool>();
  // A copy's line stays open, since its helpers end with that.
  ownLine().isGivenUp = scope == Scope::Nothing;
  if (leaves) awaitLauncher();
}

policy::Confined confineForGood(const policy::Profile& profile,
                                const std::function<void()>& startThreads) {
  narrowLine(Scope::Nothing);
  return policy::confine(profile, startThreads);
}

pid_t forkWithLine(Scope scope, bool takesOver) {
  ipc::Fd branch = askLauncher(Message::of(Request::Branch, scope, takesOver)).takeDescriptor();
  const pid_t copy = ipc::check(fork(), "cannot start a process");
  if (copy == 0) ownLine() = {std::move(branch), launcherId()};
  return copy;
}

void keepOnly(std::vector<int> descriptors) {
  constexpr int kFirst = STDERR_FILENO + 1;
  descriptors.push_back(ownLine().socket.release());
  ipc::check(ipc::placeDescriptors(descriptors, kFirst), "cannot keep the descriptors");
  ownLine().socket = ipc::Fd(kFirst + static_cast<int>(descriptors.size()) - 1);
}

ipc::Fd descriptorIn(Message reply) {
  if (reply.hasDescriptor()) return reply.takeDescriptor();
  errno = reply.take<int>();
  return {};
}

ipc::Fd lookInto(const std::string& path) {
  return descriptorIn(askLauncher(Message::of(Request::Look, path)));
}

std::vector<ipc::Fd> listenOnHost(uint16_t port) {
  Message reply = askLauncher(Message::of(Request::Listen, port));
  std::vector<ipc::Fd> listeners;
  while (reply.hasDescriptor()) listeners.push_back(reply.takeDescriptor());
  return listeners;
}

}  // namespace supervisor
