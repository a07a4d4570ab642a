#include "supervisor/run/guest/pauser.h"

#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <system_error>

namespace supervisor {

Pauser::Pauser(pid_t first, std::pair<ipc::Fd, ipc::Fd> ends)
    : process_({"pauser",
                {std::to_string(first)},
                {ends.second.get(), Process::kNothing, STDERR_FILENO}}),
      orders_(std::move(ends.first)) {}

void Pauser::ask(pauser::Order order) {
  // It gives up by itself after 10 seconds.
  constexpr std::chrono::seconds kPatience{20};
  char error = 0;
  const auto require = [this](bool holds, const char* otherwise) {
    if (holds) return;
    // A late answer must not pass for that to the next order.
    orders_ = ipc::Fd();
    throw std::runtime_error(std::string("jailbox-pauser ") + otherwise);
  };
  pollfd answer{.fd = orders_.get(), .events = POLLIN};
  require(poll(&answer, 1, 0) <= 0 || read(orders_.get(), &error, 1) != 1,
          "has spoken out of turn");
  require(write(orders_.get(), &order, 1) == 1, "has ended");
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (poll(&answer, 1, 1000) <= 0) {
    require(std::chrono::steady_clock::now() < deadline, "has stopped responding");
  }
  require(read(orders_.get(), &error, 1) == 1, "has ended");
  if (error == 0) return;
  throw std::system_error(error, std::generic_category(),
                          error == EPERM ? "cannot pause the sandbox, because this system forbids "
                                           "tracing a process in it (see kernel.yama.ptrace_scope)"
                                         : "cannot pause every process in the sandbox");
}

}  // namespace supervisor
