#include "supervisor/record/audit_trail.h"

#include <fcntl.h>

#include "ipc/shown.h"
#include "supervisor/record/files.h"

namespace supervisor {
namespace {

using ipc::bytes;
using ipc::count;
using Entry = ipc::LogEntry::Builder;

// Half of the second within which an entry must be on disk.
constexpr std::chrono::milliseconds kSyncDelay{500};

}  // namespace

void writeLimits(const policy::Limits& limits, ipc::LogEntry::Limits::Builder fields) {
  fields.setReads(limits.reads);
  fields.setWrites(limits.writes);
  fields.setDurationSeconds(limits.duration.count());
  fields.setFileSizeBytes(limits.fileSize);
  fields.setWrittenBytes(limits.writtenBytes);
}

void writeRules(const policy::AccessRules& rules, ipc::LogEntry::Start::Builder start) {
  start.setWritable(rules.writable);
  ipc::fill(start.initScope(count(rules.scope)), rules.scope);
  ipc::fill(start.initExclude(count(rules.exclude)), rules.exclude);
  ipc::fill(start.initAllow(count(rules.allow)), rules.allow);
}

AuditTrail::AuditTrail(ipc::Loop& loop, AuditorClient& auditor)
    : auditor_(auditor), syncTimer_(loop) {
  auditor.expectSilence(loop);
}

void AuditTrail::open(SessionFolder& folder, const Terms& terms) {
  ipc::Draft<ipc::ToAuditor> request;
  request->setOpen();
  handOver(folder, request, terms);
}

void AuditTrail::reopen(SessionFolder& folder, ipc::History::Reader history, const Terms& terms) {
  const auto totals = history.getTotals();
  counts_ = {totals.getReads(), totals.getWrites(), totals.getBlocked(), totals.getWrittenBytes()};
  for (const auto path : history.getRunsOnHost()) hostFiles_.insert(ipc::copy(path));
  ipc::Draft<ipc::ToAuditor> request;
  request->setReopen(history.getTail());
  handOver(folder, request, terms);
}

void AuditTrail::handOver(SessionFolder& folder, ipc::Draft<ipc::ToAuditor>& request,
                          const Terms& terms) {
  folder_ = &folder;
  const bool isNew = request->isOpen();
  const int flags = O_WRONLY | O_APPEND | (isNew ? O_CREAT | O_EXCL : 0);
  publicKey_ = auditor_.open(request, openIn(folder.fd(), ipc::kLogFile, flags).get());
  // Pinned before it signs anything, so that no crash leaves a log that cannot be checked.
  folder.record().publicKeys.push_back(recordedKey(publicKey_).value());
  folder.saveRecord();
  log([&](Entry entry) {
    auto start = isNew ? entry.initStart() : entry.initResume();
    start.setSession(bytes(folder.record().id));
    start.setTransport(bytes(folder.record().transport));
    terms(start);
  });
}

void AuditTrail::log(const std::function<void(Entry)>& fill, const ipc::Callback& meanwhile) {
  ipc::Draft<ipc::ToAuditor> request;
  fill(request->initAppend());
  auditor_.write(request, meanwhile);
  syncSoon();
}

void AuditTrail::logEach(size_t entries, const std::function<void(size_t, Entry)>& fill) {
  auditor_.writeEach(entries, [&](size_t i, auto request) { fill(i, request.initAppend()); });
  syncSoon();
}

void AuditTrail::syncSoon() {
  if (!syncTimer_.running()) syncTimer_.start(kSyncDelay, [this] { checkpoint(); });
}

void AuditTrail::logCall(const Summary& call, const ipc::Callback& meanwhile) {
  log([&](Entry entry) { call.writeTo(entry.initCall()); }, meanwhile);
  addToCounts(call);
}

void AuditTrail::logOutcomes(std::span<const Summary* const> calls) {
  logEach(calls.size(), [&](size_t i, Entry entry) { calls[i]->writeTo(entry.initCall()); });
  for (const Summary* call : calls) addToCounts(*call);
}

void AuditTrail::addToCounts(const Summary& call) {
  if (!call.blockReason.empty()) {
    ++counts_.blocked;
  } else if (call.operation == ipc::LogEntry::Operation::WRITE) {
    ++counts_.writes;
    counts_.writtenBytes += call.size;
    hostFiles_.insert(call.hostFiles.begin(), call.hostFiles.end());
  } else {
    ++counts_.reads;
  }
}

void AuditTrail::logIntents(std::span<const Intent> intents) {
  logEach(intents.size(), [&](size_t i, Entry entry) {
    const auto& [call, change] = intents[i];
    auto intent = entry.initIntent();
    call.writeTo(intent.initCall());
    intent.setExisted(change.getBefore().getType() != ipc::NodeType::ABSENT);
    intent.setOldHash(ipc::shownHashOf(change.getBefore()));
    intent.setOldMode(change.getBefore().getMode());
    intent.setTempName(change.getTempName());
  });
}

void AuditTrail::logEgress(ipc::LogEntry::Egress::Reader egress) {
  log([&](Entry entry) { entry.setEgress(egress); });
  if (egress.getBlockReason().size() > 0) counts_.blocked += egress.getCount();
}

void AuditTrail::logRequest(ipc::LogEntry::Request::Reader request) {
  log([&](Entry entry) { entry.setRequest(request); });
  if (request.getBlockReason().size() > 0) ++counts_.blocked;
}

void AuditTrail::logState(policy::State from, policy::State to, std::string_view reason,
                          const policy::Limits* limits) {
  folder_->record().state = name(to);
  log([&](Entry entry) {
    auto state = entry.initState();
    state.setFrom(bytes(name(from)));
    state.setTo(bytes(name(to)));
    state.setReason(bytes(reason));
    if (limits != nullptr) writeLimits(*limits, state.initLimits());
  });
}

void AuditTrail::close(policy::State outcome, std::string_view reason,
                       std::optional<int> exitStatus) try {
  // A start can fail before it has opened the log.
  if (folder_ == nullptr) return;
  folder_->record().state = name(outcome);
  log([&](Entry entry) {
    auto end = entry.initEnd();
    end.setOutcome(bytes(name(outcome)));
    end.setReason(bytes(reason));
    end.setReads(counts_.reads);
    end.setWrites(counts_.writes);
    end.setBlocked(counts_.blocked);
    end.setWrittenBytes(counts_.writtenBytes);
    if (exitStatus) end.setExitStatus(static_cast<int16_t>(*exitStatus));
  });
  checkpoint();
} catch (const std::exception&) {
  folder_->saveRecord();
  throw;
}

void AuditTrail::sync(const ipc::Callback& meanwhile) {
  ipc::Draft<ipc::ToAuditor> request;
  request->setSync();
  auditor_.write(request, meanwhile);
}

// The checkpoint follows the sync. The other way round, a power cut could leave an honest log
// shorter than its own checkpoint, which looks like tampering.
void AuditTrail::checkpoint() {
  if (folder_ == nullptr) return;
  syncTimer_.cancel();
  ipc::Draft<ipc::ToAuditor> request;
  request->setSync();
  const ipc::Frame reply = auditor_.write(request);
  const auto head = reply.as<ipc::FromAuditor>().getHead();
  folder_->record().count = head.getCount();
  folder_->record().headHash = ipc::view(head.getHash());
  folder_->record().counts = {counts_.reads, counts_.writes, counts_.blocked, counts_.writtenBytes};
  folder_->saveRecord();
  if (onCheckpoint_) onCheckpoint_(head);
}

}  // namespace supervisor
