#include "netbridge/relay/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "netbridge/relay/attestation.h"
#include "netbridge/relay/packets.h"
#include "netbridge/relay/permissions.h"
#include "netbridge/relay/reports.h"
#include "policy/text.h"

namespace netbridge::relay {
namespace {

using enum policy::State;
using SteadyClock = std::chrono::steady_clock;

/// Junction41's agent gives up on a call after 30 s, and none should be carried out after that.
constexpr std::chrono::seconds kLongestWait{25};
// Agents expect the event. What an older buyer says is hidden is not theirs to know.
constexpr std::string_view kNoExclusions = R"(["jailbox:exclusions",{"excludedFiles":[]}])";
// One for the start, and one for each resume.
constexpr size_t kMaxKeys = 1000;
constexpr std::string_view kMoving =
    "The session is moving to another relay, and this call was not made; repeat it";
constexpr std::string_view kUnfinished =
    "The relay stopped before the result came. A change may still land; look before you repeat it";
constexpr std::string_view kPaused = "The buyer has paused the session; try again later";

}  // namespace

policy::State asAgentsSeeIt(const SessionRow& row) {
  return row.state != Disconnected ? row.state : row.paused ? Paused : Active;
}

Session::Session(Commons& commons, SessionRow row, History history, ipc::Callback onGone)
    : commons_(commons),
      row_(std::move(row)),
      history_(std::move(history)),
      onGone_(std::move(onGone)),
      deadline_(commons.loop),
      open_(commons.openBytes) {
  const SteadyClock::time_point now = SteadyClock::now();
  const int64_t nowMs = commons_.nowMs();
  for (const int64_t endedMs : std::exchange(history_.latestCallsMs, {})) {
    rate_.book(now - std::chrono::milliseconds(std::max<int64_t>(nowMs - endedMs, 0)));
  }
  startDeadline();
}

// From the row's times, so that a deadline is the same at whichever relay holds the session.
void Session::startDeadline() {
  const auto since = [&](int64_t timeMs) {
    return std::chrono::milliseconds(std::max<int64_t>(commons_.nowMs() - timeMs, 0));
  };
  deadline_.cancel();
  if (row_.state == Disconnected) {
    deadline_.start(policy::kGracePeriod - since(row_.updatedMs),
                    [this] { abort("the buyer did not come back"); });
  } else if (row_.state == Pending) {
    deadline_.start(kUnusedLifetime - since(row_.createdMs),
                    [this] { abort("the buyer never came"); });
  }
}

// A client that we have parted from is still there until the gate lets that through.
Socket::Handlers Session::handlersFor(const Socket& socket, std::string token) {
  return {
      [weak = weak_from_this(), from = &socket, token = std::move(token)](std::string_view packet) {
        const auto self = weak.lock();
        if (self && self->buyer_.get() == from) return self->hearBuyer(packet);
        if (self && self->agents_.has(from)) self->hearAgent(token, packet);
      },
      [weak = weak_from_this(), from = &socket] {
        const auto self = weak.lock();
        if (self && self->buyer_.get() == from) return self->loseBuyer();
        if (self && self->agents_.has(from)) self->loseAgent(*from);
      },
  };
}

void Session::admitBuyer(const std::shared_ptr<Socket>& socket) {
  buyer_ = socket;
  socket->admit(handlersFor(*socket, ""));
  const json::object key = {{"publicKey", commons_.key.publicKey()}};
  tellBuyer(packetOf("jailbox:relay_key", json::serialize(key)));
}

void Session::renewReturnToken() {
  const std::string token = randomToken(32);
  gate_.changes().steps.emplace_back([token, number = row_.number](Store& store) {
    store.credentials().setReturnToken(token, number);
  });
  tellBuyer(packetOf("jailbox:reconnect_token", json::serialize(json::object{{"token", token}})));
}

void Session::tellBuyer(std::string_view packet) {
  if (buyer_) gate_.send(buyer_, packet);
}

void Session::loseBuyer() {
  buyer_.reset();
  if (row_.state == Active || row_.state == Paused) moveTo(Disconnected, "");
  if (isLeaving()) letGo();
}

void Session::admitAgent(Agents::Agent agent) {
  auto& steps = gate_.changes().steps;
  if (agents_.isFull()) {
    const Agents::Agent oldest = agents_.remove(*agents_.all().front().socket);
    steps.emplace_back([token = oldest.token](Store& store) { store.credentials().revoke(token); });
    part(oldest.socket, &Socket::dismiss);
  }
  steps.emplace_back(
      [token = agent.token](Store& store) { store.credentials().noteJoined(token); });
  const std::shared_ptr<Socket> socket = agent.socket;
  agents_.add(agent);
  socket->admit(handlersFor(*socket, std::move(agent.token)));
  if (row_.state != Pending) gate_.send(socket, kNoExclusions);
  gate_.send(socket, statusPacket(asAgentsSeeIt(row_), ""));
  agents_.deliverUnclaimed();
}

void Session::loseAgent(const Socket& socket) {
  gate_.changes().steps.emplace_back([token = agents_.remove(socket).token, number = row_.number,
                                      nowMs = commons_.nowMs()](Store& store) {
    store.credentials().noteLeft(token, number, nowMs);
  });
  if (agents_.empty()) tellBuyer(packetOf("jailbox:agent_disconnected", "{}"));
}

void Session::drop(Socket& socket) {
  socket.drop();
  &socket == buyer_.get() ? loseBuyer() : loseAgent(socket);
}

void Session::hearBuyer(std::string_view packet) {
  // A result is passed on as it came, and only its id and metadata are of interest here.
  const bool isResult = packet.starts_with(R"(["mcp:result",)");
  const Parsed parsed = isResult ? Parsed(withoutLongStrings(packet)) : Parsed(packet);
  const auto [event, payload] = Event::in(parsed);
  if (event == "mcp:result" || event == "jailbox:outcome") return takeResult(payload, packet);
  if (event == "jailbox:pre_scan_done") return activate();
  if (event == "jailbox:session_key") return takeKey(payload);
  if (event == "jailbox:pause") return setPaused(true);
  if (event == "jailbox:resume") return setPaused(false);
  if (event == "jailbox:accept") return accept();
  if (event == "jailbox:abort") return abort("aborted by the buyer");
  if (event == "jailbox:checkpoint") return takeCheckpoint(payload);
}

void Session::takeCheckpoint(const json::value& payload) {
  checkpoint_ = checkpointOf(payload);
  if (!checkpoint_) return;
  checkpoint_->session = row_.number;
  if (checkpointRate_.admits(SteadyClock::now())) keepCheckpoint(*checkpoint_);
}

// Nobody is told of it, so no result need wait for it.
void Session::keepCheckpoint(const Checkpoint& checkpoint) {
  commons_.ledger.changes().checkpoints.push_back(checkpoint);
  if (!history_.checkpoint || history_.checkpoint->seq < checkpoint.seq) {
    history_.checkpoint = checkpoint;
  }
}

void Session::hearAgent(const std::string& token, std::string_view packet) {
  const Parsed parsed(packet);
  const auto [event, payload] = Event::in(parsed);
  const std::string id = idOf(payload);
  const Answer answer = [this, caller = agents_.callerWith(token), id](std::string_view result) {
    agents_.answer(caller, id, result);
  };
  if (event == "mcp:call" && !id.empty() && isFinite(payload)) {
    // Rebuilt, so that the buyer cannot read another tool into it than the relay did.
    call({id, textField(payload, "tool"), json::serialize(field(payload, "params"))}, answer);
  } else if (event == "mcp:cancel") {
    cancel(id);
  } else if (event == "jailbox:agent_done") {
    tellBuyer(packetOf(event, "{}"));
  } else if (event == "mcp:call" || event.empty()) {
    answer(complaintAbout(packet));
  } else if (event == "jailbox:pause" || event == "jailbox:resume" || event == "jailbox:accept" ||
             event == "jailbox:abort") {
    answer(errorPacket("FORBIDDEN", "Only the buyer may do that"));
  }
}

void Session::call(const AgentCall& call, Answer answer) {
  // An agent on Socket.IO gets its answers through the gate anyway.
  if (call.isMcp) {
    answer = [this, id = call.id, direct = std::move(answer)](std::string_view result) {
      gate_.answer(direct, id, result);
    };
  }
  std::string packet = callPacket(call.id, call.tool, call.params, call.isMcp);
  if (OpenCalls::Call* open = open_.find(call.id); open != nullptr && open->packet == packet) {
    open->answer = std::move(answer);
    return;
  }
  if (const std::string why = refusalOf(call, packet.size()); !why.empty()) {
    return refuse(call.id, answer, why);
  }
  const SteadyClock::time_point turn = rate_.nextTurn(SteadyClock::now());
  rate_.book(turn);
  open_.add({call.id, std::move(packet), std::move(answer),
             std::string(policy::clipUtf8(call.tool, 64)), turn, call.isMcp});
  forwardCalls();
}

// Turns are in the order of arrival.
void Session::forwardCalls() {
  if (row_.state != Active) return;
  for (OpenCalls::Call& call : open_.all()) {
    if (call.sent) continue;
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(call.turn - SteadyClock::now());
    if (wait.count() > 0) return nextTurn_.start(wait, [this] { forwardCalls(); });
    call.sent = true;
    tellBuyer(call.packet);
  }
}

void Session::refuse(std::string_view id, const Answer& answer, std::string_view why) {
  ++commons_.metrics.callsRefused;
  if (stay_ != Stay::Gone) {
    ++row_.refused;
    save();
  }
  answer(refusalPacket(id, why));
}

void Session::refuseUnsent(std::string_view why) {
  while (!open_.all().empty() && !open_.all().back().sent) {
    const OpenCalls::Call call = open_.take(open_.all().back().id).value();
    refuse(call.id, call.answer, why);
  }
}

std::string Session::refusalOf(const AgentCall& call, size_t size) {
  if (row_.state == Pending) return "The buyer has not joined the session yet; try again later";
  if (isFinal(row_.state)) return "The session has ended";
  if (isLeaving()) return std::string(kMoving);
  if (row_.paused) return std::string(kPaused);
  if (auto forbidden = checkPermission(row_.terms, call.tool, call.isMcp)) return *forbidden;
  if (open_.find(call.id) != nullptr) return "Another call with this id is still open";
  if (!open_.hasRoomFor(size)) return "Too many calls are open; wait for their results";
  const SteadyClock::time_point now = SteadyClock::now();
  const auto wait = std::chrono::ceil<std::chrono::seconds>(rate_.nextTurn(now) - now);
  if (wait <= kLongestWait) return "";
  return fmt::format("Rate limit reached ({} calls a minute); wait {} s, then repeat the call",
                     RateLimit::kInAMinute, wait.count());
}

void Session::cancel(std::string_view id) {
  const auto call = open_.take(id);
  if (stay_ == Stay::Gone || !call) return;
  if (call->sent && row_.state == Disconnected) {
    untoldCancels_.emplace_back(id);
  } else if (call->sent) {
    tellBuyer(cancelPacket(id));
  }
  if (isLeaving()) handOver();
}

void Session::takeResult(const json::value& result, std::string_view packet) {
  auto call = open_.take(idOf(result));
  // A change may land after its call was answered, or forgotten in a restart. It is stored too.
  if (!call && !outcomeRate_.admits(SteadyClock::now())) return;
  if (auto record = recordOf(result, call ? call->tool : "", !row_.logId.empty())) {
    record->session = row_.number;
    record->timeMs = commons_.nowMs();
    const bool isBlocked = !record->blockReason.empty();
    history_.counts.add(record->operation, isBlocked);
    ++(isBlocked ? commons_.metrics.callsBlocked : commons_.metrics.callsServed);
    gate_.changes().calls.push_back(std::move(*record));
  }
  if (call) call->answer(packet);
  if (isLeaving()) handOver();
}

void Session::activate() {
  if (row_.state != Pending && row_.state != Disconnected) return;
  if (row_.state == Pending) agents_.tell(kNoExclusions);
  if (row_.activatedMs == 0) row_.activatedMs = commons_.nowMs();
  moveTo(row_.paused ? Paused : Active, "");
  for (const std::string& id : std::exchange(untoldCancels_, {})) tellBuyer(cancelPacket(id));
  // The buyer may have got these before. It applies a change once all the same.
  for (const OpenCalls::Call& call : open_.all()) {
    if (call.sent) tellBuyer(call.packet);
  }
  forwardCalls();
}

void Session::takeKey(const json::value& payload) {
  const std::string key = publicKeyIn(textField(payload, "publicKey"));
  if (key.empty()) return tellBuyer(errorPacket("BAD_MESSAGE", "That is no Ed25519 key"));
  const std::string_view logId = policy::clipUtf8(textField(payload, "logId"), 64);
  if (row_.activatedMs != 0 && !row_.logId.empty() && logId != row_.logId) {
    // One attestation could not cover two logs.
    tellBuyer(packetOf("jailbox:session_ended",
                       R"({"reason":"it has a log already: run jailbox with --resume"})"));
    part(buyer_, &Socket::dismiss);
    return loseBuyer();
  }
  std::vector<std::string>& keys = history_.keys;
  if (keys.size() < kMaxKeys && std::ranges::find(keys, key) == keys.end()) {
    keys.push_back(key);
    gate_.changes().steps.emplace_back(
        [key, number = row_.number](Store& store) { store.addKey(number, key); });
  }
  row_.logId = logId;
  if (!row_.stated && !field(payload, "mode").is_null()) row_.stated = termsOf(payload, {});
  save();
}

void Session::setPaused(bool paused) {
  if (row_.state != Active && row_.state != Paused) {
    return tellBuyer(errorPacket("INVALID_STATE", "The session is not active"));
  }
  row_.paused = paused;
  moveTo(paused ? Paused : Active, "");
  if (paused) refuseUnsent(kPaused);
  if (isLeaving()) handOver();
}

void Session::accept() {
  if (row_.state != Active && row_.state != Paused) {
    return tellBuyer(errorPacket("INVALID_STATE", "Only an active session can be accepted"));
  }
  if (checkpoint_) keepCheckpoint(*checkpoint_);
  row_.attestation = attest(row_, history_, commons_.key, commons_.nowMs());
  moveTo(Completed, "accepted by the buyer");
}

// The two moves that go through `active`, from a pause to the end and from a lost connection to a
// pause, serve nothing on the way.
void Session::moveTo(policy::State target, std::string_view reason) {
  if (row_.state == target || stay_ == Stay::Gone) return;
  const policy::State shown = asAgentsSeeIt(row_);
  row_.state = target;
  row_.updatedMs = commons_.nowMs();
  save();
  startDeadline();
  if (target == Completed) tellBuyer(packetOf("jailbox:attestation", row_.attestation));
  if (isFinal(target)) {
    for (const auto& call : open_.all())
      call.answer(refusalPacket(call.id, "The session has ended"));
  }
  tellBuyer(statusPacket(target, reason));
  if (asAgentsSeeIt(row_) != shown) announce(reason);
  if (!isFinal(target)) return;
  tellBuyer(packetOf("jailbox:session_ended", "{}"));
  partFromAll(&Socket::dismiss);
}

void Session::announce(std::string_view reason) {
  agents_.tell(statusPacket(asAgentsSeeIt(row_), reason));
  const Counts& counts = history_.counts;
  const json::object update = {{"status", name(row_.state)},
                               {"ops", counts.served + counts.blocked}};
  const std::string packet = packetOf("jailbox:update", json::serialize(update));
  agents_.tell(packet);
  tellBuyer(packet);
}

void Session::handOver() {
  if (stay_ == Stay::Gone) return;
  stay_ = Stay::Leaving;
  if (open_.all().empty() || !buyer_) letGo();
}

void Session::letGo() {
  if (stay_ == Stay::Gone) return;
  refuseUnsent(kMoving);
  for (const OpenCalls::Call& call : open_.all()) {
    // An agent on Socket.IO sends it again, with its id, and learns what came of it.
    if (call.isMcp) call.answer(refusalPacket(call.id, kUnfinished));
  }
  deadline_.cancel();
  gate_.changes().sessionsLetGo.push_back(row_.number);
  partFromAll(&Socket::cut);
}

void Session::part(std::shared_ptr<Socket> socket, void (Socket::*how)()) {
  gate_.then([socket = std::move(socket), how] { (*socket.*how)(); });
}

// It follows a change, so `onGone_` runs only when whatever called us has returned.
void Session::partFromAll(void (Socket::*how)()) {
  stay_ = Stay::Gone;
  nextTurn_.cancel();
  if (buyer_) part(std::exchange(buyer_, nullptr), how);
  for (Agents::Agent& agent : agents_.removeAll()) part(std::move(agent.socket), how);
  gate_.then(onGone_);
}

}  // namespace netbridge::relay
