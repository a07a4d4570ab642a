#include "supervisor/run/guest/guest.h"

#include <csignal>
#include <utility>

#include "ipc/bytes.h"
#include "supervisor/run/vm/machine.h"

namespace supervisor {
namespace {

using namespace std::chrono_literals;

// An honest init leaves unread no more than the windows of its two streams.
constexpr size_t kMaxUnreadByInit = 8 * ipc::kStreamWindow;

// A program that hears SIGTERM has this long to save its work.
constexpr std::chrono::seconds kTimeToSave = 5s;

}  // namespace

Guest::Guest(ipc::Loop& loop, InitClient& init, const Interior& interior, OuterEnd& streams,
             Machine* machine)
    : loop_(loop),
      init_(init),
      streams_(streams),
      machine_(machine),
      sandbox_(init.child()),
      stopSignals_(loop),
      sides_(loop, interior, [this](const auto& fill) { send(fill); }) {
  ipc::Draft<ipc::ToInit> message;
  auto setup = message->initSetup();
  ipc::fill(setup.initCommand(ipc::count(interior.command)), interior.command);
  setup.setFolder(ipc::bytes(interior.folder));
  describeSurroundings(interior, setup);
  ipc::fill(setup.initWritable(ipc::count(interior.writable)), interior.writable);
  ipc::fill(setup.initSockets(ipc::count(interior.sockets)), interior.sockets);
  setup.setHostNetwork(ipc::bytes(std::filesystem::read_symlink("/proc/self/ns/net").native()));
  streams_.describe(setup);
  init_.child().sendSetup(message);
}

std::vector<std::string> Guest::awaitReady() {
  sandbox_.grasp();
  const ipc::Frame frame = init_.awaitFirst(Turn::GuestStarting);
  const auto message = frame.as<ipc::FromInit>();
  if (message.isFailed()) throw std::runtime_error(ipc::copy(message.getFailed()));
  if (!sandbox_.held()) throw init_.child().failure("");
  pauser_.emplace(sandbox_.firstProcess());
  // Nothing of the agent's has run yet.
  std::vector<std::string> walls = init_.wallsIn(frame);
  if (machine_ != nullptr) machine_->awaitBoot(init_, walls);
  return walls;
}

void Guest::start(std::function<void(int)> onExit) {
  onExit_ = std::move(onExit);
  link_ = &init_.listen(
      loop_, ipc::kMaxFlowFrame,
      {.turn = [this] { return status_ ? Turn::GuestExited : Turn::GuestRunning; },
       .onMessage = [this](const ipc::Frame& frame) { receive(frame.as<ipc::FromInit>()); }});
  send([](auto it) { it.setStart(); });
  streams_.connect([this](const auto& fill) { send(fill); }, [this] { reportExit(); });
  stopSignals_.handle([this](int number) { signal(number); });
}

void Guest::receive(ipc::FromInit::Reader message) {
  if (link_->backlog() > kMaxUnreadByInit * (1 + sides_.count())) {
    throw ipc::ProtocolError("it stopped listening");
  }
  if (message.isSide()) {
    sides_.receive(message.getSide());
  } else if (message.isExited()) {
    status_ = message.getExited();
    if (streams_.hasEnded()) reportExit();
  } else {
    streams_.receive(message);
  }
}

void Guest::reportExit() {
  if (!status_ || !onExit_) return;
  // Later, because it may call stop(), which destroys the pump that is calling us.
  loop_.post(std::bind_front(std::exchange(onExit_, nullptr), *status_));
}

void Guest::signal(int number) {
  if (!status_ && !paused_) {
    return send([&](auto it) { it.setSignal(static_cast<uint8_t>(number)); });
  }
  // The command cannot hear it, or only a reader that stalls keeps us here. The output is cut
  // short, and the status says so.
  if (onExit_) status_ = 128 + number;
  reportExit();
}

void Guest::pause() {
  if (!pauser_ || paused_) return;
  pauser_->pause();
  paused_ = true;
}

void Guest::resume() {
  if (pauser_ && std::exchange(paused_, false)) pauser_->resume();
}

void Guest::windDown() {
  if (!isRunning() || paused_) return;
  send([](auto it) { it.setTerminate(); });
  ipc::Timer patience(loop_);
  patience.start(kTimeToSave, [this] { loop_.stop(); });
  loop_.run();
}

void Guest::send(const std::function<void(ipc::ToInit::Builder)>& fill) {
  if (!link_) return;
  ipc::Draft<ipc::ToInit> message;
  fill(*message);
  link_->send(message);
}

bool Guest::end() {
  if (std::exchange(link_, nullptr) != nullptr) init_.hangUp();
  // First, because a process that it traces cannot finish dying.
  pauser_.reset();
  const bool gone = sandbox_.killAll();
  const bool filesAreStill = machine_ == nullptr || machine_->stopFiles();
  streams_.disconnect();
  return gone && filesAreStill;
}

void Guest::stop() {
  if (!end()) throw std::runtime_error("a process in the sandbox was killed, and has not ended");
}

}  // namespace supervisor
