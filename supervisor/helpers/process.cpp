#include "supervisor/helpers/process.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "supervisor/helpers/launcher.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {

Process::Process(launcher::Order order) {
  // These two may have a secret among their words.
  order.isVerbose = isVerbose() && order.role != "browser" && order.role != "command";
  auto request = launcher::Message::of(launcher::Request::Start, order);
  for (const std::vector<int>* descriptors : order.allDescriptors()) {
    for (const int fd : *descriptors) {
      if (fd != kNothing) request.attach(fd);
    }
  }
  launcher::Message reply = askLauncher(request);
  id_ = reply.take<pid_t>();
  pidfd_ = reply.takeDescriptor();
  if (reply.hasDescriptor()) report_ = reply.takeDescriptor();
  if (const auto words = reply.take<launcher::Words>(); !words.empty()) {
    showDetail(fmt::to_string(fmt::join(words, " ")));
  }
}

Process::~Process() {
  // A child leaves by itself when its channel closes.
  if (!pidfd_ || awaitExit(std::chrono::milliseconds(300))) return;
  syscall(SYS_pidfd_send_signal, pidfd_.get(), SIGKILL, nullptr, 0);
  awaitExit(std::chrono::seconds(2));
}

void Process::abandon() {
  syscall(SYS_pidfd_send_signal, pidfd_.get(), SIGKILL, nullptr, 0);
  letGo();
}

std::optional<int> Process::awaitExit(std::chrono::milliseconds patience) {
  pollfd exited{.fd = report_ ? report_.get() : pidfd_.get(), .events = POLLIN};
  if (status_ || poll(&exited, 1, static_cast<int>(patience.count())) <= 0) return status_;
  if (report_) {
    int status = 0;
    // A sandbox dies with the launcher.
    status_ = read(exited.fd, &status, sizeof status) == sizeof status ? status : 128 + SIGKILL;
  } else if (siginfo_t info{}; waitid(P_PIDFD, exited.fd, &info, WEXITED) == 0) {
    status_ = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
  }
  return status_;
}

}  // namespace supervisor
