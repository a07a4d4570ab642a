#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "policy/budget.h"
#include "policy/state.h"
#include "supervisor/helpers/auditor_client.h"
#include "supervisor/record/change_log.h"
#include "supervisor/record/session_folder.h"

namespace supervisor {

void writeLimits(const policy::Limits& limits, ipc::LogEntry::Limits::Builder fields);
void writeRules(const policy::AccessRules& rules, ipc::LogEntry::Start::Builder start);

/// The supervisor's side of the log, and the counts of what it holds. Each call waits for the
/// auditor, which takes microseconds and makes "logged before it is answered" plain to see. After
/// one failure, every call throws.
class AuditTrail final : public ChangeLog {
 public:
  /// Fills in all but the session's ID and transport.
  using Terms = std::function<void(ipc::LogEntry::Start::Builder)>;

  /// Makes the loop throw if the auditor dies between two entries.
  AuditTrail(ipc::Loop& loop, AuditorClient& auditor);

  /// Hands the auditor a new log in `folder`, pins its key there, and logs the start.
  void open(SessionFolder& folder, const Terms& terms);

  /// The same for the log of a resumed session, whose counts go on.
  void reopen(SessionFolder& folder, ipc::History::Reader history, const Terms& terms);

  /// Its bytes.
  const std::string& publicKey() const { return publicKey_; }

  const policy::Counts& counts() const { return counts_; }

  /// For a run, whose changes have their entries in the logs of applies.
  void countWrites(const policy::Counts& more) {
    counts_.writes += more.writes;
    counts_.writtenBytes += more.writtenBytes;
  }

  /// Those that were changed, of the files that the host runs without anybody asking.
  const std::set<std::string>& hostFiles() const { return hostFiles_; }

  /// `meanwhile` runs while the auditor works.
  void logCall(const Summary& call, const ipc::Callback& meanwhile = {});

  void logIntents(std::span<const Intent> intents) override;
  void logOutcomes(std::span<const Summary* const> calls) override;
  void sync(const ipc::Callback& meanwhile) override;

  /// For an entry that is not a call's.
  void log(const std::function<void(ipc::LogEntry::Builder)>& fill,
           const ipc::Callback& meanwhile = {});
  void logEgress(ipc::LogEntry::Egress::Reader egress);
  void logRequest(ipc::LogEntry::Request::Reader request);

  /// `limits` is given if the buyer has extended them.
  void logState(policy::State from, policy::State to, std::string_view reason,
                const policy::Limits* limits = nullptr);

  /// The record then says that the session is over, even if this throws.
  void close(policy::State outcome, std::string_view reason, std::optional<int> exitStatus = {});

  /// Syncs the log, then saves the session's record with the log's head.
  void checkpoint();

  /// `listener` hears of each checkpoint, once it is saved.
  void onCheckpoint(std::function<void(ipc::FromAuditor::Head::Reader)> listener) {
    onCheckpoint_ = std::move(listener);
  }

 private:
  void handOver(SessionFolder& folder, ipc::Draft<ipc::ToAuditor>& request, const Terms& terms);
  void logEach(size_t entries, const std::function<void(size_t, ipc::LogEntry::Builder)>& fill);
  void syncSoon();
  void addToCounts(const Summary& call);

  AuditorClient& auditor_;
  SessionFolder* folder_ = nullptr;
  ipc::Timer syncTimer_;
  std::function<void(ipc::FromAuditor::Head::Reader)> onCheckpoint_;
  std::string publicKey_;
  policy::Counts counts_;
  std::set<std::string> hostFiles_;
};

}  // namespace supervisor
