#include "supervisor/run/guest/own_streams.h"

#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <memory>
#include <utility>

#include "ipc/frame.h"
#include "supervisor/helpers/signals.h"

namespace supervisor {
namespace {

using namespace std::chrono_literals;
using ipc::Stream;

bool leadToOneFile(int first, int second) {
  struct stat one {};
  struct stat other {};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

// A reader that is gone is the command's business. A full disk must not pass for that.
ssize_t writeOrThrow(const ipc::Sink::Write& write, int fd, std::string_view bytes) {
  const ssize_t size = write(fd, bytes);
  if (size < 0 && errno != EAGAIN && errno != EPIPE && errno != ECONNRESET) {
    ipc::throwErrno("cannot write the command's output");
  }
  return size;
}

// A stream may lead to a second terminal, for which the command gets a pipe.
Outlet openFiltered(int fd, bool clipboard) {
  Outlet outlet = openOutlet(fd);
  if (terminalNumber(fd) == 0) return outlet;
  outlet.write = std::bind_front(
      &TerminalWriter::write,
      std::make_shared<TerminalWriter>(outlet.write, clipboard, [] { return false; }));
  return outlet;
}

}  // namespace

bool OwnStreams::areOneTerminal() {
  const unsigned number = terminalNumber(STDIN_FILENO);
  return number != 0 && number == terminalNumber(STDOUT_FILENO);
}

OwnStreams::OwnStreams(ipc::Loop& loop, bool clipboard, ipc::Callback leave)
    : loop_(loop),
      suspendSignal_(divertSignals({SIGTSTP})),
      jobSignals_(divertSignals({SIGCONT, SIGWINCH})),
      suspendWatch_(loop, suspendSignal_.get()),
      jobWatch_(loop, jobSignals_.get()),
      suspension_(loop) {
  // Using the terminal from the background must not freeze the session.
  maskSignals(SIG_BLOCK, {SIGTTIN, SIGTTOU, SIGPIPE});
  open(clipboard, leave != nullptr);
  if (leave) terminal_.value().onLeaveKey(std::move(leave));
}

void OwnStreams::open(bool clipboard, bool onlyTerminal) {
  std::array<bool, 3> onTerminal{};
  unsigned chosen = 0;
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const unsigned number = terminalNumber(fd);
    if (chosen == 0) chosen = number;
    onTerminal.at(fd) = number != 0 && number == chosen;
  }
  streams_[0] = onTerminal[0] ? Stream::KEYS : Stream::INPUT;
  streams_[1] = onTerminal[1] ? Stream::SCREEN : Stream::OUTPUT;
  streams_[2] = onTerminal[2] ? Stream::SCREEN : Stream::ERRORS;
  if (onlyTerminal || leadToOneFile(STDOUT_FILENO, STDERR_FILENO)) streams_[2] = streams_[1];

  if (chosen != 0) {
    const int fd = onTerminal[1] ? STDOUT_FILENO : onTerminal[2] ? STDERR_FILENO : STDIN_FILENO;
    terminal_.emplace(loop_, fd, !onTerminal[0] || !onTerminal[1], clipboard);
  }
  if (!onTerminal[0]) input_ = duplicate(STDIN_FILENO);
  if (streams_[1] == Stream::OUTPUT)
    outlets_[Stream::OUTPUT] = openFiltered(STDOUT_FILENO, clipboard);
  if (streams_[2] == Stream::ERRORS)
    outlets_[Stream::ERRORS] = openFiltered(STDERR_FILENO, clipboard);
}

void OwnStreams::describe(ipc::ToInit::Setup::Builder setup) const {
  setup.setStreams({streams_.data(), streams_.size()});
  if (terminal_) terminal_->describe(setup.initTerminal());
}

void OwnStreams::connect(SendToInit send, ipc::Callback onEnded) {
  send_ = std::move(send);
  pumps_.emplace(
      loop_, [this](const auto& fill) { send_([&](auto it) { fill(it.initFlow()); }); },
      [this, onEnded = std::move(onEnded)](Stream) {
        if (hasEnded()) onEnded();
      });
  if (input_) pumps_->addSource(Stream::INPUT, std::move(input_), readIfReady);
  for (auto& [stream, outlet] : outlets_) {
    pumps_->addSink(stream, std::move(outlet.fd), std::bind_front(writeOrThrow, outlet.write));
  }
  if (terminal_) terminal_->connect(*pumps_, [this] { resize(); });
  pumps_->startSources();
  awaitJobSignals();
  awaitSuspendSignal();
}

void OwnStreams::receive(ipc::FromInit::Reader message) {
  if (!pumps_) throw ipc::ProtocolError("it used a stream before the start");
  if (message.isFlow()) {
    pumps_->receive(message.getFlow());
  } else if (message.isStopped()) {
    commandStopped();
  } else if (message.isWantsKeys() && terminal_) {
    terminal_->setKeysWanted(message.getWantsKeys());
  }
}

void OwnStreams::disconnect() {
  suspension_.cancel();
  if (terminal_) terminal_->resetScreen();
  terminal_.reset();
  pumps_.reset();
}

void OwnStreams::resize() {
  send_([this](auto it) { terminal_->measure(it.initResize()); });
}

void OwnStreams::awaitJobSignals() {
  jobWatch_.onceReadable([this] {
    signalfd_siginfo both[2];
    const bool received = read(jobSignals_.get(), both, sizeof both) > 0;
    if (!pumps_) return;
    awaitJobSignals();
    if (!received || !terminal_) return;
    terminal_->claim();
    resize();
  });
}

void OwnStreams::awaitSuspendSignal() {
  suspendWatch_.onceReadable([this] {
    if (!pumps_) return;
    send_([](auto it) { it.setSignal(SIGTSTP); });
    // The command has a moment to leave the screen in order, and cannot hold us back.
    suspension_.start(200ms, [this] {
      suspend();
      awaitSuspendSignal();
    });
  });
}

void OwnStreams::commandStopped() {
  if (!terminal_ || suspension_.running()) return;
  // While we are stopped, nothing is logged and no time limit holds. Only the buyer may cause that.
  if (!terminal_->takeSuspendKey()) return send_([](auto it) { it.setResume(); });
  suspension_.start(terminal_->hasShownAll() ? 0ms : 200ms, [this] {
    // As the terminal would have, were it not raw: a script that started us must stop as well.
    terminal_->release();
    kill(0, SIGTSTP);
    suspend();
  });
}

void OwnStreams::suspend() {
  if (terminal_) terminal_->release();
  // The signal was left pending, and now stops us here.
  maskSignals(SIG_UNBLOCK, {SIGTSTP});
  maskSignals(SIG_BLOCK, {SIGTSTP});
  if (terminal_) {
    terminal_->claim();
    resize();
  }
  send_([](auto it) { it.setResume(); });
}

}  // namespace supervisor
