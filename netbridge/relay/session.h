#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "ipc/loop.h"
#include "netbridge/relay/agents.h"
#include "netbridge/relay/json.h"
#include "netbridge/relay/net/server.h"
#include "netbridge/relay/open_calls.h"
#include "netbridge/relay/rate_limit.h"
#include "netbridge/relay/store/store.h"

namespace netbridge::relay {

/// What all sessions share.
struct Commons : Premises {
  size_t openBytes = 0;
  Ledger ledger{*this};
};

struct AgentCall {
  /// As JSON.
  std::string id;
  std::string_view tool;
  /// As JSON.
  std::string_view params;
  /// It came over HTTP, and means MCP's tools.
  bool isMcp = false;
};

/// The usual agent leaves when it hears of a lost connection, so it is not told.
policy::State asAgentsSeeIt(const SessionRow& row);

/// One live session, at its holder: its state, its buyer and agents, and the calls between them.
/// It changes at once in memory, and its gate sees to it that nobody hears of a change before that
/// is stored.
class Session : public std::enable_shared_from_this<Session> {
 public:
  /// `onGone` runs when its end, or that it has been let go, is stored.
  Session(Commons& commons, SessionRow row, History history, ipc::Callback onGone);

  Gate& gate() { return gate_; }
  const Counts& counts() const { return history_.counts; }
  size_t openCalls() { return open_.all().size(); }
  const SessionRow& row() const { return row_; }
  const Agents& agents() const { return agents_; }

  /// Null while none is connected.
  const std::shared_ptr<Socket>& buyer() const { return buyer_; }

  /// Only while none is connected.
  void admitBuyer(const std::shared_ptr<Socket>& socket);
  /// Sends the buyer a token that brings it back, in the place of any earlier one.
  void renewReturnToken();
  void tellBuyer(std::string_view packet);
  void admitAgent(Agents::Agent agent);

  /// Cuts off the buyer or an agent, whose connection has died.
  void drop(Socket& socket);

  /// `answer` gets exactly one result, unless the call is cancelled. It may run before this
  /// returns.
  void call(const AgentCall& call, Answer answer);
  void cancel(std::string_view id);

  void abort(std::string_view reason) { moveTo(policy::State::Aborted, reason); }

  /// Takes no more calls. Once those that are open have their results, it does letGo().
  void handOver();
  /// Sends its clients away, to come back to whichever relay takes it next.
  void letGo();
  bool isLeaving() const { return stay_ != Stay::Held; }

 private:
  enum class Stay { Held, Leaving, Gone };

  Socket::Handlers handlersFor(const Socket& socket, std::string token);
  void hearBuyer(std::string_view packet);
  void hearAgent(const std::string& token, std::string_view packet);
  void loseBuyer();
  void loseAgent(const Socket& socket);

  void activate();
  void takeKey(const json::value& payload);
  void takeCheckpoint(const json::value& payload);
  void takeResult(const json::value& result, std::string_view packet);
  void setPaused(bool paused);
  void accept();
  void keepCheckpoint(const Checkpoint& checkpoint);
  void save() { gate_.changes().rows[row_.number] = row_; }

  std::string refusalOf(const AgentCall& call, size_t size);
  void refuse(std::string_view id, const Answer& answer, std::string_view why);
  void refuseUnsent(std::string_view why);
  void forwardCalls();
  void moveTo(policy::State target, std::string_view reason);
  void announce(std::string_view reason);
  void startDeadline();
  void part(std::shared_ptr<Socket> socket, void (Socket::*how)());
  void partFromAll(void (Socket::*how)());

  Commons& commons_;
  SessionRow row_;
  History history_;
  Gate gate_{commons_.ledger, commons_.store};
  Stay stay_ = Stay::Held;
  ipc::Callback onGone_;
  ipc::Timer deadline_;
  std::shared_ptr<Socket> buyer_;
  Agents agents_{gate_};
  OpenCalls open_;
  /// Ids of calls that were cancelled while the buyer was away.
  std::vector<std::string> untoldCancels_;
  RateLimit rate_;
  ipc::Timer nextTurn_{commons_.loop};
  /// These bound what a buyer can have stored unasked.
  RateLimit checkpointRate_;
  RateLimit outcomeRate_{RateLimit::kInAMinute};
  /// The latest, which is attested even if it came too soon to be stored.
  std::optional<Checkpoint> checkpoint_;
};

}  // namespace netbridge::relay
