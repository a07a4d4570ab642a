#include "netbridge/relay/bus/redis_bus.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <span>

#include "netbridge/relay/outage.h"
#include "netbridge/relay/patience.h"

namespace netbridge::relay {
namespace {

constexpr std::string_view kSilent = "it does not answer";

std::string channelOf(RelayId relay) {
  return fmt::format("jailbox-relay:1:{:016x}", relay);
}

/// Empty if nothing has come.
std::string_view readPiece(const ipc::Fd& socket, std::span<char> space) {
  const ssize_t count = TEMP_FAILURE_RETRY(read(socket.get(), space.data(), space.size()));
  if (count < 0 && errno == EAGAIN) return {};
  if (count <= 0) throw Outage(Outage::Bus, "it has closed the connection");
  return {space.data(), static_cast<size_t>(count)};
}

// The connector has given the socket a time limit.
int64_t askBlocking(const ipc::Fd& socket, const std::string& command) {
  if (::write(socket.get(), command.data(), command.size()) < 0) throw Outage(Outage::Bus, kSilent);
  RedisReplies replies;
  std::optional<int64_t> answer;
  for (char space[256]; !answer;) {
    const std::string_view piece = readPiece(socket, space);
    if (piece.empty()) throw Outage(Outage::Bus, kSilent);
    replies.feed(piece, [&](const RedisReplies::Reply& reply) { answer = reply.number; });
  }
  return *answer;
}

}  // namespace

Subscription Subscription::make(RelayId self, ipc::Fd publisher, ipc::Fd subscriber) {
  askBlocking(subscriber, redisCommandOf({"SUBSCRIBE", channelOf(self)}));
  Subscription made{self, std::move(publisher), std::move(subscriber)};
  if (!made.reaches(self)) throw Outage(Outage::Bus, "its address leads to more than one server");
  return made;
}

bool Subscription::reaches(RelayId relay) const {
  return askBlocking(publisher, redisCommandOf({"PUBLISH", channelOf(relay), ""})) > 0;
}

RedisBus::RedisBus(ipc::Loop& loop, Subscription subscription)
    : self_(subscription.self),
      publisher_(loop, std::move(subscription.publisher)),
      subscriber_(loop, std::move(subscription.subscriber)),
      heartbeat_(loop) {
  ipc::setNonBlocking(publisher_.socket.get());
  ipc::setNonBlocking(subscriber_.socket.get());
  awaitMessages();
  beat();
}

void RedisBus::publish(RelayId to, std::string_view message) {
  outbox_.push(redisCommandOf({"PUBLISH", channelOf(to), message}));
}

void RedisBus::awaitMessages() {
  subscriber_.watch.onceReadable([this] {
    const auto take = [this](const RedisReplies::Reply& reply) {
      if (!reply.message) return;
      if (!reply.message->empty()) return listener_(*reply.message);
      beatsUnheard_ = 0;
    };
    subscriber_.replies.feed(readPiece(subscriber_.socket, piece_), take);
    awaitMessages();
  });
}

// An empty message to ourselves tries both connections, and shows a server that is only frozen.
void RedisBus::beat() {
  if (++beatsUnheard_ > patience::kWithBus.count()) throw Outage(Outage::Bus, kSilent);
  // The server's answers matter only if one is an error, which is not worth waking up for each.
  for (std::string_view answers; !(answers = readPiece(publisher_.socket, piece_)).empty();) {
    publisher_.replies.feed(answers, [](const RedisReplies::Reply&) {});
  }
  publish(self_, "");
  heartbeat_.start(std::chrono::seconds(1), [this] { beat(); });
}

}  // namespace netbridge::relay
