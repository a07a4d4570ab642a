#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/confine/confine.h"
#include "supervisor/core/controls.h"
#include "supervisor/core/lifecycle.h"
#include "supervisor/core/service_manager.h"
#include "supervisor/core/time_limit.h"
#include "supervisor/record/audit_trail.h"
#include "supervisor/settings/project.h"
#include "supervisor/settings/settings.h"

namespace supervisor {

/// What was arranged for a session before the supervisor confined itself.
struct Premises {
  const Settings& settings;
  const Project& project;
  ipc::Loop& loop;
  AuditorClient& auditor;
  std::vector<std::string> walls;
  ipc::Fd controlSocket;
  std::filesystem::path sessionRoot;
  /// Where its own console writes, if it has one.
  std::optional<int> console;
  ServiceManager manager;
};

/// A session's folder, log, state and limits, and the buyer's say in them, whatever its activity.
/// A final state stops the loop.
class Session {
 public:
  Session(const policy::Confined& confined, Premises premises, Activity& activity);

  /// Makes the folder, opens the control socket and the log, and starts the clock. `terms` adds to
  /// the log's first entry.
  void begin(const AuditTrail::Terms& terms = {});

  /// The same for one that has died. `catchUp` runs once the log is open again. The state is then
  /// pending, or final if the crash came while it was ending.
  void takeUp(SessionFolder folder, ipc::History::Reader history, const ipc::Callback& catchUp);

  /// Runs one phase. A failure in it aborts the session, and later phases still do what they can.
  void phase(const ipc::Callback& step);

  /// These two come in this order, once the state is final. After the second, the session is no
  /// longer live.
  void closeLog(std::optional<int> exitStatus = {});
  void end();

  bool hasBegun() const { return folder_.has_value(); }
  bool isOver() const { return isFinal(lifecycle_.state()); }
  bool hasCompleted() const {
    return lifecycle_.state() == policy::State::Completed && failure_.empty();
  }

  /// It failed, and is left to the next --resume: neither the log nor the relay hears of an end.
  bool isSuspended() const { return suspended_; }
  bool ranOutOfTime() const { return ranOutOfTime_; }
  const std::string& endReason() const { return endReason_; }
  const std::string& failure() const { return failure_; }

  const Premises& premises() const { return premises_; }
  const policy::Limits& limits() const { return limits_; }
  void extend(const policy::Limits& limits, std::string_view reason);
  int64_t deadlineMs() const { return timeLimit_.deadlineMs(); }

  SessionFolder& folder() { return folder_.value(); }
  AuditTrail& audit() { return audit_; }
  Audience& audience() { return audience_; }
  Lifecycle& lifecycle() { return lifecycle_; }
  Controls& controls() { return controls_; }

 private:
  void listen();
  void describeTerms(ipc::LogEntry::Start::Builder start) const;
  void onMove(policy::State from, policy::State to, std::string_view reason);

  Premises premises_;
  Activity& activity_;
  policy::Limits limits_;
  /// It outlives the folder's lock: whoever waits for the socket to close finds the session over.
  Audience audience_;
  std::optional<SessionFolder> folder_;
  AuditTrail audit_;
  Lifecycle lifecycle_;
  TimeLimit timeLimit_;
  Controls controls_;
  std::string endReason_;
  std::string failure_;
  bool resumed_ = false;
  bool suspended_ = false;
  bool ranOutOfTime_ = false;
};

}  // namespace supervisor
