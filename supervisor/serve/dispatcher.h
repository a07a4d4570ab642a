#pragma once

#include <list>

#include "policy/access.h"
#include "policy/state.h"
#include "supervisor/changes/landing.h"
#include "supervisor/helpers/crew.h"
#include "supervisor/serve/call.h"
#include "supervisor/serve/ledger.h"
#include "supervisor/serve/memory.h"
#include "supervisor/serve/prompts.h"
#include "supervisor/serve/round.h"
#include "supervisor/serve/second_opinion.h"

namespace supervisor {

/// Takes each call through the checks and to the worker, in the order of arrival. A change that
/// waits for the buyer holds up only later changes to the same paths. One that waits for SovGuard
/// holds up all.
class Dispatcher {
 public:
  using Handle = std::list<Call>::iterator;

  struct Parts {
    Session& session;
    Crew& crew;
    Ledger& ledger;
    Approvals& approvals;
    Prompts& prompts;
    Memory& memory;
    SecondOpinion& secondOpinion;
    /// Runs whenever calls have moved on.
    ipc::Callback onProgress;
  };

  /// `host` is empty for a remote agent.
  Dispatcher(const policy::AccessRules& rules, policy::HostPaths host, Parts parts)
      : access_(rules), host_(std::move(host)), parts_(std::move(parts)) {}

  /// Comes before the first call.
  void open(int sessionFolder) { journal_.emplace(sessionFolder); }

  void submit(ipc::Frame frame);
  void cancel(uint64_t id);

  /// These three throw std::invalid_argument unless that change waits. The last returns a line for
  /// the buyer.
  Handle findAsking(std::string_view promptId);
  Call& approve(std::string_view promptId, const std::optional<Approvals::Leave>& leave);
  std::string reject(std::string_view promptId, std::string_view reason);

  /// Calls are served while active, held while disconnected, and refused otherwise. A change that
  /// has had to wait outlasts a pause.
  void setState(policy::State state);

  /// The agent has left, so no change waits for the buyer any more.
  void stopWaiting() { agentLeft_ = true; }

  /// Starts whatever can start.
  void advance();

  /// Once the state is final: refuses all that is open, but for a commit that was cut short.
  void abandon();

  /// Whether a change that the buyer has approved is still to be committed.
  bool owesApprovedChanges() const;

  bool idle() const { return calls_.empty(); }

 private:
  void requireRoomForCall(uint64_t id) const;
  bool takeAsRepeat(Call& arrived);
  bool isAskedAgain(Handle call, const Call& arrived);
  void screen(Call& call) const;

  void startPatience(Call& call, Call::Waiter& waiter, std::chrono::milliseconds patience);
  bool followsAnother(Handle call);
  void hold(Call& call) const;
  Handle nextToStart();

  void start(Handle call);
  void handToWorker(Handle call);
  void requireBudget(const Call& call) const;
  void requireUnblocked(const Call& call) const;
  void takeResult(Handle call, ipc::Frame reply);
  void takePrepared(Handle call, ipc::Frame reply);

  /// Whether the change must wait for the buyer. Throws Refused if it can neither wait nor go on.
  bool holdForBuyer(Call& call) const;

  void requireCommittable(Call& call);
  void requireAsAsked(const Call& call) const;
  void askOrClear(Call& call) const;
  /// For one that the approval of a folder covers.
  void passByLeave(Call& call) const;

  /// Runs `next` once SovGuard has let the call pass, or at once if it is not to be asked.
  void consult(Handle call, const SecondOpinion::Subject& subject, const ipc::Callback& next);

  // In dispatcher_rounds.cpp.
  Round emptyRound() const;
  Round roundBefore(Handle call);
  bool takesRounds() const;
  Handle nextToPrepareEarly();
  void takeEarly(Handle call, ipc::Frame reply);
  bool joinsRound(Handle call, ipc::Frame reply);
  std::vector<Handle> gatherRound(Handle first);
  void commit(Handle first);
  void takeFate(Handle call, const Fate& fate);

  void conclude(Handle call, ipc::Result::Reader result);
  void retire(Handle call, ipc::Result::Reader result);
  void refuse(Handle call, const policy::Refusal& refusal);

  /// Runs one step of a call. A refusal ends the call, not the session.
  void attempt(Handle call, const std::function<void()>& step);

  policy::Access access_;
  policy::HostPaths host_;
  Parts parts_;
  std::optional<Journal> journal_;
  policy::State state_ = policy::State::Pending;
  bool agentLeft_ = false;
  /// A change did not fit, so all that the worker still has must be prepared again too.
  bool roundIsFull_ = false;
  std::list<Call> calls_;
};

}  // namespace supervisor
