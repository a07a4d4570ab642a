#include "netbridge/relay/net/engine.h"

#include <fmt/core.h>

#include <utility>

#include "netbridge/protocol/json_text.h"
#include "netbridge/protocol/socketio/packet.h"
#include "netbridge/relay/store/credentials.h"

namespace netbridge::relay {
namespace {

using socketio::encodePacket;
using socketio::PacketType;

constexpr std::string_view kSpace = "/jailbox";
/// What a waiting packet costs beside its text.
constexpr size_t kPacketOverhead = 96;
/// A client that has taken this much since a ping may not have come to the ping yet.
constexpr size_t kBusyReading = 64 << 10;
constexpr std::chrono::milliseconds kTimeForLastBytes{20};

std::string connectError(std::string_view space, std::string_view message) {
  return encodePacket(PacketType::ConnectError, space,
                      fmt::format(R"({{"message":{}}})", quote(message)));
}

}  // namespace

std::string Speaker::takePacket() {
  std::string packet = std::move(waiting_.front());
  waiting_.pop_front();
  noteTaken(packet.size());
  return packet;
}

Engine::Engine(std::shared_ptr<Site> site, const Address& client, Transport& transport, Start start)
    : Speaker(std::move(site)),
      id_(this->site().idPrefix + randomToken()),
      client_(client),
      address_(client.text()),
      transport_(&transport),
      polls_(start == Start::WithPolling),
      probeDeadline_(this->site().loop) {}

void Engine::open() {
  using std::chrono::milliseconds;
  // One connection can open any number that poll, so they must not hold up the accepting of others.
  if (polls_) countAsKnown();
  countAsStranger(client_);
  closeAfter(bounds::kTimeToJoin);
  enqueue(encodePacket(
      PacketType::Open, {},
      fmt::format(
          R"({{"sid":"{}","upgrades":[{}],"pingInterval":{},"pingTimeout":{},"maxPayload":{}}})",
          id_, polls_ ? R"("websocket")" : "", milliseconds(bounds::kPingInterval).count(),
          milliseconds(bounds::kPingTimeout).count(), site().maxPayload)));
}

void Engine::upgradeTo(Transport& transport) {
  takenEarlier_ = bytesTaken();
  polls_ = false;
  std::exchange(transport_, &transport)->release();
  transport.wake();
}

size_t Engine::largestMessage() const {
  return isAdmitted() ? site().maxPayload : bounds::kStrangersMessage;
}

void Engine::noteHeard() {
  heard_ = true;
  if (!probes_.empty() && isOpen()) answerProbes(true);
}

void Engine::receive(std::string_view message) {
  const auto header = socketio::decodeHeader(message);
  if (!header || !isOpen()) return;
  const std::string_view json = message.substr(header->size);
  const bool ours = header->space == kSpace;
  switch (header->type) {
    case PacketType::Connect:
      return ours ? join(json) : refuseSpace(header->space);
    case PacketType::Event:
      if (ours && isAdmitted()) handlers_.onEvent(json);
      return;
    case PacketType::Disconnect:
      if (ours) close();
      return;
    case PacketType::Close:
      return close();
    default:
      return;
  }
}

void Engine::join(std::string_view auth) {
  // One attempt for each session.
  if (phase_ != Phase::Opening) return close();
  phase_ = Phase::Joining;
  site().handlers.onJoin(std::shared_ptr<Socket>(shared_from_this(), this), auth);
}

void Engine::admit(Handlers handlers) {
  if (!isOpen() || phase_ != Phase::Joining) return;
  phase_ = Phase::Admitted;
  handlers_ = std::move(handlers);
  countAsKnown();
  after(bounds::kPingInterval, [this] { ping(); });
  // Clients show this one around, so it is not the engine's.
  enqueue(
      encodePacket(PacketType::Connect, kSpace, fmt::format(R"({{"sid":"{}"}})", randomToken())));
}

void Engine::refuse(std::string_view message) {
  leave(connectError(kSpace, message), bounds::kTimeToReadRefusal);
}

void Engine::refuseSpace(std::string_view space) {
  std::string refusal = connectError(space, "Invalid namespace");
  if (phase_ != Phase::Opening) return enqueue(std::move(refusal));
  leave(std::move(refusal), bounds::kTimeToReadRefusal);
}

void Engine::dismiss() {
  wantsNotice_ = false;
  leave(encodePacket(PacketType::Disconnect, kSpace), bounds::kTimeToReadGoodbye);
}

void Engine::drop() {
  wantsNotice_ = false;
  close();
}

void Engine::cut() {
  if (!isOpen()) return;
  isCut_ = true;
  leave(encodePacket(PacketType::Close), bounds::kTimeToReadRefusal);
}

// The client hangs up when it has read this. Until then, what it sends is thrown away.
void Engine::leave(std::string lastPacket, std::chrono::seconds patience) {
  if (!isOpen()) return;
  enqueue(std::move(lastPacket));
  phase_ = Phase::Leaving;
  // One that polls has to come for it first.
  if (!isClosed()) closeWhenWritingStops(polls_ ? bounds::kTimeToReadGoodbye : patience);
}

void Engine::send(std::string_view packet) {
  if (isOpen()) enqueue(encodePacket(PacketType::Event, kSpace, packet));
}

void Engine::enqueue(std::string packet) {
  if (isClosed()) return;
  backlog_ += packet.size() + kPacketOverhead;
  if (backlog_ > (isAdmitted() ? bounds::backlog(site().maxPayload) : bounds::kStrangersBacklog)) {
    return close();
  }
  addPacket(std::move(packet));
  holdOutgoing(backlog_);
  if (!isClosed()) transport_->wake();
}

void Engine::noteTaken(size_t size) {
  backlog_ -= size + kPacketOverhead;
  holdOutgoing(backlog_);
  // Socket.IO's client overlooks the last packet on a WebSocket, and would go on sending.
  if (isCut_ && backlog_ == 0) probeDeadline_.start(kTimeForLastBytes, [this] { close(); });
}

// A pong may be stuck behind a long message, so any bytes count. But a client that talks and has
// not even taken the ping is a reader that has stopped.
void Engine::ping() {
  heard_ = false;
  after(bounds::kPingTimeout, [this, before = bytesTaken()] {
    const uint64_t taken = bytesTaken() - before;
    if (taken == 0 || (!heard_ && taken <= kBusyReading)) return close();
    after(bounds::kPingInterval - bounds::kPingTimeout, [this] { ping(); });
  });
  enqueue(encodePacket(PacketType::Ping));
}

void Engine::probe(std::function<void(bool)> onResult) {
  if (!isOpen()) return site().loop.post([onResult = std::move(onResult)] { onResult(false); });
  probes_.push_back(std::move(onResult));
  if (probeDeadline_.running()) return;
  probeDeadline_.start(bounds::kTimeForProbe, [this, before = bytesTaken()] {
    if (!isClosed()) answerProbes(isOpen() && bytesTaken() - before > kBusyReading);
  });
  enqueue(encodePacket(PacketType::Ping));
}

void Engine::answerProbes(bool alive) {
  const auto keepAlive = shared_from_this();
  probeDeadline_.cancel();
  for (const auto& onResult : std::exchange(probes_, {})) onResult(alive);
}

void Engine::closed() {
  const Handlers handlers = std::exchange(handlers_, {});
  if (wantsNotice_ && handlers.onClosed) handlers.onClosed();
  answerProbes(false);
}

}  // namespace netbridge::relay
