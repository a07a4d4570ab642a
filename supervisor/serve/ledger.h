#pragma once

#include "ipc/link.h"
#include "supervisor/core/session.h"
#include "supervisor/serve/call.h"

namespace supervisor {

/// The only way out for an answer: a call is logged, and only then released.
class Ledger {
 public:
  Ledger(Session& session, ipc::Link& bridge) : session_(session), bridge_(bridge) {}

  /// Whether the bridge has fallen behind, so that further answers would only pile up here.
  bool congested() const { return bridge_.backlog() > 0; }

  void conclude(Call& call, ipc::Result::Reader result);

  /// For a change whose landing has logged it. Once all of a round are, warnOfLimits() is due.
  void concludeLanded(const Call& call, ipc::Result::Reader result);
  void warnOfLimits(const policy::Counts& before);

  /// For the change that a crash cut off from its answer.
  void concludeInterrupted(const Summary& change);

  /// These three log nothing: the call's outcome has been logged before, or will be, or the log is
  /// closed.
  void repeat(uint64_t id, const Summary& earlier, ipc::Result::Reader result);
  void release(Call& call, uint64_t id, const policy::Refusal& refusal);
  void refuseUnlogged(uint64_t id, const policy::Refusal& refusal);

  /// For a commit that was cut short: the log ends on its intent, and claims no more.
  void leaveOpen(Call& call);

 private:
  void deliver(const Summary& call, std::vector<std::string> answers);
  void reportOutcome(const Summary& change);

  Session& session_;
  ipc::Link& bridge_;
};

}  // namespace supervisor
