#include "supervisor/helpers/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

namespace supervisor {
namespace {

sigset_t setOf(std::initializer_list<int> numbers) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : numbers) sigaddset(&signals, number);
  return signals;
}

ipc::Fd divertStopSignals() {
  // Reading the terminal from the background then fails, instead of freezing the session.
  signal(SIGTTIN, SIG_IGN);
  // Under nohup, a hang-up stays ignored.
  if (signal(SIGHUP, SIG_IGN) == SIG_IGN) return divertSignals({SIGINT, SIGTERM, SIGQUIT});
  return divertSignals({SIGINT, SIGTERM, SIGQUIT, SIGHUP});
}

}  // namespace

void maskSignals(int how, std::initializer_list<int> numbers) {
  const sigset_t signals = setOf(numbers);
  ipc::check(sigprocmask(how, &signals, nullptr), "sigprocmask");
}

ipc::Fd divertSignals(std::initializer_list<int> numbers) {
  maskSignals(SIG_BLOCK, numbers);
  const sigset_t signals = setOf(numbers);
  return ipc::Fd(ipc::check(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
}

StopSignals::StopSignals(ipc::Loop& loop) : fd_(divertStopSignals()), watch_(loop, fd_.get()) {
  await();
}

void StopSignals::handle(std::function<void(int)> handler) {
  handler_ = std::move(handler);
}

bool StopSignals::deliverPending() {
  pollfd wanted{.fd = fd_.get(), .events = POLLIN};
  return poll(&wanted, 1, 50) > 0 && deliver();
}

bool StopSignals::deliver() {
  signalfd_siginfo info{};
  if (read(fd_.get(), &info, sizeof info) != sizeof info || !handler_) return false;
  handler_(static_cast<int>(info.ssi_signo));
  return true;
}

void StopSignals::await() {
  watch_.onceReadable([this] {
    await();
    deliver();
  });
}

Interruption::Interruption() {
  const sigset_t signals = setOf({SIGINT, SIGTERM, SIGQUIT});
  fd_ = ipc::Fd(ipc::check(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
}

void Interruption::hold() const {
  maskSignals(SIG_BLOCK, {SIGINT, SIGTERM, SIGQUIT});
}

bool Interruption::came() {
  signalfd_siginfo info{};
  return came_ = came_ || read(fd_.get(), &info, sizeof info) > 0;
}

void Interruption::forget() {
  do came_ = false;
  while (came());
}

}  // namespace supervisor
