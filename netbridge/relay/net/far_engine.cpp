#include "netbridge/relay/net/far_engine.h"

#include <algorithm>

#include "netbridge/relay/net/polling.h"

namespace netbridge::relay {
namespace {

constexpr std::string_view kEnginesGoodbye = "1";

}  // namespace

std::weak_ptr<Errand> FarEngine::ask(std::string_view method, std::string body,
                                     std::function<void(const Response&)> then) {
  const auto take = [this, then = std::move(then)](const Response& response) {
    if (isClosed()) return;
    if (response.status != 200) return then ? close() : void();
    admitted_ = admitted_ || !response.headers.empty();
    if (then) then(response);
  };
  // A response may come from within a call of ours, or from a destructor.
  auto errand = std::make_shared<Errand>(
      site().loop, [take, self = shared_from_this(), &loop = site().loop](Response response) {
        loop.post([take, self, response = std::move(response)] { take(response); });
      });
  site().handlers.onRequest({.method = std::string(method), .body = std::move(body), .pollId = id_},
                            errand);
  return errand;
}

void FarEngine::hurry(ipc::Callback then) {
  ask(far_poll::kProbe, "", [then = std::move(then)](const Response&) { then(); });
}

void FarEngine::takeOver(ipc::Callback then) {
  hasTakenOver_ = true;
  ask(far_poll::kUpgrade, "", [this, then = std::move(then)](const Response&) {
    then();
    poll();
  });
}

// Only when the client has taken all, so the engine notices one that has stopped reading.
void FarEngine::poll() {
  holdOutgoing(0);
  cancelDeadline();
  if (ended_) return closeAfter(bounds::kTimeToReadRefusal);
  poll_ = ask(far_poll::kGet, "", [this](const Response& response) { takeAnswer(response.body); });
}

void FarEngine::takeAnswer(std::string_view body) {
  holdOutgoing(body.size());
  while (!body.empty()) {
    const std::string_view packet = body.substr(0, body.find(Polling::kSeparator));
    body.remove_prefix(std::min(packet.size() + 1, body.size()));
    ended_ = ended_ || packet == kEnginesGoodbye;
    if (packet != Polling::kNoop) addPacket(std::string(packet));
  }
  if (isClosed()) return;
  if (nextPacket() == nullptr) return poll();
  closeWhenWritingStops(bounds::kTimeWithoutProgress);
  transport_.wake();
}

void FarEngine::noteTaken(size_t /*size*/) {
  if (nextPacket() == nullptr) poll();
}

size_t FarEngine::largestMessage() const {
  return admitted_ ? site().maxPayload : bounds::kStrangersMessage;
}

// A pong may be stuck behind a long message.
void FarEngine::noteHeard() {
  const auto now = std::chrono::steady_clock::now();
  if (now - lastTold_ < std::chrono::seconds(1)) return;
  lastTold_ = now;
  ask(far_poll::kPost);
}

void FarEngine::receive(std::string_view message) {
  if (!isOpen()) return;
  std::string body(message);
  std::ranges::replace(body, Polling::kSeparator, ' ');
  // If one is lost, the client must know.
  ask(far_poll::kPost, std::move(body), [](const Response&) {});
}

void FarEngine::cut() {
  ask(far_poll::kCut);
}

void FarEngine::closed() {
  if (const auto errand = poll_.lock()) errand->abandon();
  // Until it has changed over, the client goes on polling without us.
  if (hasTakenOver_) ask(far_poll::kPost, std::string(kEnginesGoodbye));
}

}  // namespace netbridge::relay
