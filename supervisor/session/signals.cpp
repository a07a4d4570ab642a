#include "supervisor/session/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

namespace supervisor {
namespace {

ipc::Fd divertSignals() {
  // Reading the terminal from the background then fails, instead of freezing the session.
  signal(SIGTTIN, SIG_IGN);
  // Were this inherited as ignored, we could not learn how a child ended.
  signal(SIGCHLD, SIG_DFL);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGQUIT}) sigaddset(&signals, number);
  // Under nohup, a hang-up stays ignored.
  if (signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaddset(&signals, SIGHUP);
  ipc::check(sigprocmask(SIG_BLOCK, &signals, nullptr), "sigprocmask");
  return ipc::Fd(ipc::check(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
}

}  // namespace

StopSignals::StopSignals(ipc::Loop& loop) : fd_(divertSignals()), watch_(loop, fd_.get()) {
  await();
}

void StopSignals::handle(std::function<void(int)> handler) {
  handler_ = std::move(handler);
}

void StopSignals::await() {
  watch_.onceReadable([this] {
    signalfd_siginfo info{};
    const bool received = read(fd_.get(), &info, sizeof info) == sizeof info;
    await();
    if (received && handler_) handler_(static_cast<int>(info.ssi_signo));
  });
}

}  // namespace supervisor
