#include "supervisor/run/init/keeper.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "ipc/bytes.h"
#include "ipc/exec.h"
#include "policy/confine/evidence.h"

namespace init {
namespace {

using namespace std::chrono_literals;
using ipc::Stream;

// Returns a descriptor that tells of SIGCHLD.
ipc::Fd blockAllSignals() {
  sigset_t signals;
  sigfillset(&signals);
  ipc::check(sigprocmask(SIG_SETMASK, &signals, nullptr), "sigprocmask");
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return ipc::Fd(ipc::check(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
}

ipc::Fd duplicate(int fd) {
  return ipc::Fd(ipc::check(fcntl(fd, F_DUPFD_CLOEXEC, 0), "cannot copy a descriptor"));
}

void reportReady(ipc::Channel& supervisor, const std::vector<std::string>& walls) {
  ipc::Draft<ipc::FromInit> message;
  ipc::fill(message->initReady().initWalls(ipc::count(walls)), walls);
  supervisor.send(message);
}

void reportFailure(ipc::Channel& supervisor, std::string_view cause) {
  ipc::Draft<ipc::FromInit> message;
  message->setFailed(ipc::bytes(cause.substr(0, ipc::kStreamChunk)));
  supervisor.send(message);
}

bool isFirstProcess() {
  return getpid() == 1;
}

}  // namespace

void keep(ipc::Channel supervisor, ipc::ToInit::Setup::Reader setup,
          const std::vector<std::string>& walls, ipc::Callback beforeExit) {
  std::optional<Keeper> keeper;
  try {
    keeper.emplace(setup);
  } catch (const std::runtime_error& error) {
    return reportFailure(supervisor, error.what());
  }
  reportReady(supervisor, walls);

  const std::optional<ipc::Frame> second = supervisor.receive();
  if (!second) return;
  if (!second->as<ipc::ToInit>().isStart()) throw ipc::ProtocolError("start must come second");
  keeper->run(std::move(supervisor).release(), std::move(beforeExit));
}

Keeper::Keeper(ipc::ToInit::Setup::Reader setup)
    : command_(setup),
      children_(blockAllSignals()),
      childWatch_(loop_, children_.get()),
      modePoll_(loop_),
      pumps_(
          loop_, [this](const auto& fill) { send([&](auto it) { fill(it.initFlow()); }); },
          [this](Stream stream) {
            if (stream == Stream::KEYS || stream == Stream::SCREEN) hangUp();
          }),
      sides_(loop_, [this](const auto& fill) { send(fill); }) {
  if (getsid(0) != getpid()) ipc::check(setsid(), "setsid");
  if (setup.hasTerminal()) connectTerminal(setup.getTerminal());
  const auto wanted = setup.getStreams();
  streams_[0] = connect(wanted[0]);
  streams_[1] = connect(wanted[1]);
  // One pipe for both keeps their order.
  streams_[2] = wanted[2] == wanted[1] ? duplicate(streams_[1].get()) : connect(wanted[2]);
}

// Returns the command's end.
ipc::Fd Keeper::connect(Stream stream) {
  if (stream == Stream::KEYS || stream == Stream::SCREEN) {
    return duplicate(terminal_.value().slave());
  }
  auto [reading, writing] = ipc::makePipe();
  if (stream == Stream::INPUT) {
    ipc::setNonBlocking(writing.get());
    pumps_.addSink(stream, std::move(writing));
    return std::move(reading);
  }
  ipc::setNonBlocking(reading.get());
  pumps_.addSource(stream, std::move(reading));
  return std::move(writing);
}

void Keeper::connectTerminal(ipc::ToInit::Terminal::Reader wanted) {
  terminal_.emplace(wanted);
  sharesTerminal_ = wanted.getShared();
  ipc::Sink::Write type;
  if (policy::isUnderGvisor()) {
    type = [this](int, std::string_view keys) { return terminal_->typeWithSignals(keys); };
  }
  keys_ = &pumps_.addSink(Stream::KEYS, duplicate(terminal_->master()), type);
  screen_ = &pumps_.addSource(Stream::SCREEN, duplicate(terminal_->master()),
                              [this](int fd, std::span<char> space) {
                                const ssize_t size = read(fd, space.data(), space.size());
                                // The echo must be off before a password's prompt shows.
                                if (size > 0) reportModes();
                                return size;
                              });
}

// The buyer's terminal is gone, and so the command's goes too.
void Keeper::hangUp() {
  if (job_ == 0) return;
  // Under gVisor, closing a terminal wakes no reader, and bash can sleep through a SIGHUP.
  if (terminal_ && policy::isUnderGvisor()) terminal_->typeEndOfInput();
  const std::optional<PseudoTerminal> closing = std::exchange(terminal_, std::nullopt);
  keys_->refuse();
  screen_->end();
}

// The client of `jailbox exec` is gone, and the sandbox stays.
void Keeper::abandon() {
  passOn(SIGHUP);
  if (terminal_) hangUp();
}

void Keeper::run(ipc::Fd channel, ipc::Callback beforeExit) {
  beforeExit_ = std::move(beforeExit);
  link_.emplace(loop_, std::move(channel), ipc::kMaxSetupFrame,
                ipc::Link::Handlers{
                    .onFrame = [this](const ipc::Frame& frame) { obey(frame.as<ipc::ToInit>()); },
                    .onClosed =
                        [this](std::string_view fault) {
                          if (!isFirstProcess()) abandon();
                          if (!fault.empty()) throw std::runtime_error(std::string(fault));
                          loop_.stop();
                        },
                });
  job_ = command_.start(streams_, terminal_ ? terminal_->slave() : -1);
  streams_ = {};
  awaitChildren();
  pumps_.startSources();
  if (sharesTerminal_) watchModes();
  loop_.run();
}

void Keeper::obey(ipc::ToInit::Reader order) {
  switch (order.which()) {
    case ipc::ToInit::FLOW:
      return pumps_.receive(order.getFlow());
    case ipc::ToInit::SIGNAL:
      return passOn(order.getSignal());
    case ipc::ToInit::RESIZE:
      if (terminal_) terminal_->resize(order.getResize());
      // gVisor sends none, and a program that comes back from the background must draw again.
      return passOn(SIGWINCH);
    case ipc::ToInit::RESUME:
      return passOn(SIGCONT);
    case ipc::ToInit::TERMINATE:
      return terminate();
    case ipc::ToInit::SIDE:
      return sides_.obey(order.getSide());
    default:
      throw ipc::ProtocolError("an order came out of turn");
  }
}

void Keeper::passOn(int signal) const {
  if (job_ == 0) return;
  const pid_t foreground = terminal_ ? terminal_->foreground(job_) : job_;
  const bool asIfTyped = signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP;
  const pid_t group = asIfTyped || signal == SIGWINCH ? foreground : job_;
  if (kill(-group, signal) != 0) kill(job_, signal);
  if (signal == SIGCONT && foreground != job_) kill(-foreground, SIGCONT);
  // A job that is stopped would not act on these.
  if (signal == SIGTERM || signal == SIGHUP) kill(-job_, SIGCONT);
}

// The command may be a script, which dies at once, around the program that has work to save.
void Keeper::terminate() {
  awaitsAll_ = true;
  kill(-1, SIGTERM);
  kill(-1, SIGCONT);
}

void Keeper::awaitChildren() {
  childWatch_.onceReadable([this] {
    signalfd_siginfo info{};
    while (read(children_.get(), &info, sizeof info) > 0) {
    }
    // Every orphan in the sandbox is our child too.
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
      if (child == job_) noteChange(status);
    }
    const bool noneIsLeft = child < 0;
    if (exitStatus_ && (noneIsLeft || !awaitsAll_)) reportExit();
    awaitChildren();
  });
}

void Keeper::noteChange(int status) {
  if (WIFSTOPPED(status)) {
    // What it wrote to leave the screen in order comes first.
    if (screen_ != nullptr) screen_->pump();
    return send([](auto it) { it.setStopped(); });
  }
  job_ = 0;
  exitStatus_ = static_cast<uint8_t>(ipc::exitStatusOf(status));
}

void Keeper::reportExit() {
  // All but us, and only in this PID namespace. What is left running could write without end.
  if (isFirstProcess()) kill(-1, SIGKILL);
  if (beforeExit_) beforeExit_();
  send([&](auto it) { it.setExited(*std::exchange(exitStatus_, std::nullopt)); });
  pumps_.finishSources();
}

void Keeper::reportModes() {
  if (!sharesTerminal_ || !terminal_ || job_ == 0 || wantsKeys_ != terminal_->takesLines()) return;
  wantsKeys_ = !wantsKeys_;
  send([&](auto it) { it.setWantsKeys(wantsKeys_); });
}

// Nothing tells the holder of a pseudo-terminal that its modes have changed.
void Keeper::watchModes() {
  reportModes();
  modePoll_.start(50ms, [this] { watchModes(); });
}

void Keeper::send(const std::function<void(ipc::FromInit::Builder)>& fill) {
  ipc::Draft<ipc::FromInit> message;
  fill(*message);
  link_->send(message);
}

}  // namespace init
