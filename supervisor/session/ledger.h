#pragma once

#include <optional>

#include "ipc/link.h"
#include "policy/budget.h"
#include "supervisor/console/console.h"
#include "supervisor/session/audit_trail.h"
#include "supervisor/session/call.h"
#include "supervisor/store/journal.h"

namespace supervisor {

/// The only way out for an answer: a call is logged and counted, and only then released.
class Ledger {
 public:
  Ledger(AuditTrail& audit, ipc::Link& bridge, Console& console, const policy::Limits& limits)
      : audit_(audit), bridge_(bridge), console_(console), limits_(limits) {}

  const policy::Limits& limits() const { return limits_; }
  const policy::Counts& counts() const { return counts_; }

  /// Whether the bridge has fallen behind, so that further answers would only pile up here.
  bool congested() const { return bridge_.backlog() > 0; }

  void conclude(Call& call, ipc::Result::Reader result);
  void refuse(Call& call, const policy::Refusal& refusal);

  /// Puts the old bytes and the `write_intent` entry on disk. Throws Refused if there is no room.
  void recordIntent(const Call& call, ipc::Change::Reader change);
  void recordOutcome(bool applied);

  /// For a commit that the worker did not survive: the log ends on its intent, and claims no more.
  void leaveOpen(const Call& call);

  void open(const SessionFolder& folder) { folder_ = &folder; }

 private:
  void count(const Summary& summary);

  AuditTrail& audit_;
  ipc::Link& bridge_;
  Console& console_;
  policy::Limits limits_;
  policy::Counts counts_;
  const SessionFolder* folder_ = nullptr;
  /// Made at the first change.
  std::optional<Journal> journal_;
};

}  // namespace supervisor
