#include "auditor/history.h"

#include <capnp/orphan.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <map>

#include "auditor/tally.h"
#include "ipc/bytes.h"

namespace auditor {
namespace {

using Entry = ipc::LogEntry;
using ipc::bytes;

std::string pathOf(const Json& entry, const std::string& name) {
  const std::string exact = fromBase64(textOf(entry, (name + "Base64").c_str())).value_or("");
  return exact.empty() ? textOf(entry, name.c_str()) : exact;
}

std::vector<std::string> textsOf(const Json& entry, const char* name) {
  const Json& list = member(entry, name);
  return list.is_array() ? list.get<std::vector<std::string>>() : std::vector<std::string>();
}

void readLimits(const Json& entry, Entry::Limits::Builder limits) {
  const Json& given = member(entry, "limits");
  limits.setReads(numberOf(given, "reads"));
  limits.setWrites(numberOf(given, "writes"));
  limits.setDurationSeconds(numberOf(given, "durationSeconds"));
  limits.setFileSizeBytes(numberOf(given, "fileSizeBytes"));
  limits.setWrittenBytes(numberOf(given, "writtenBytes"));
}

void readStart(const Json& entry, Entry::Start::Builder start) {
  const auto scope = textsOf(entry, "scope");
  const auto exclude = textsOf(entry, "exclude");
  const auto allow = textsOf(entry, "allow");
  start.setMode(bytes(textOf(entry, "mode")));
  start.setWritable(member(member(entry, "permissions"), "write") == true);
  ipc::fill(start.initScope(ipc::count(scope)), scope);
  ipc::fill(start.initExclude(ipc::count(exclude)), exclude);
  ipc::fill(start.initAllow(ipc::count(allow)), allow);
  start.setSovguard(bytes(textOf(entry, "sovguard")));
  start.setStrict(member(entry, "strict") == true);
  readLimits(entry, start.initLimits());
}

void readCall(const Json& entry, Entry::Operation operation, Entry::Intent::Builder intent) {
  intent.setOldHash(bytes(textOf(entry, "oldHash")));
  intent.setExisted(entry.contains("oldMode"));
  intent.setTempName(bytes(pathOf(entry, "tempName")));
  auto call = intent.initCall();
  call.setOperation(operation);
  call.setTool(bytes(textOf(entry, "tool")));
  call.setPath(bytes(pathOf(entry, "path")));
  call.setKind(bytes(textOf(entry, "kind")));
  call.setFrom(bytes(pathOf(entry, "from")));
  call.setContentHash(bytes(textOf(entry, "contentHash")));
  call.setSizeBytes(numberOf(entry, "sizeBytes"));
  const auto hostFiles = textsOf(entry, "runsOnHost");
  ipc::fill(call.initRunsOnHost(ipc::count(hostFiles)), hostFiles);
  call.setApproved(member(entry, "approved") == true);
  call.setDelivery(bytes(textOf(entry, "delivery")));
}

class Historian {
 public:
  explicit Historian(ipc::History::Builder history)
      : history_(history), totals_(history.initTotals()) {}

  void take(const Json& entry) {
    const std::string operation = textOf(entry, "operation");
    if (entry.contains("limits")) readLimits(entry, history_.getLimits());
    if (operation == kStart) {
      readStart(entry, history_.initStart());
    } else if (operation == "state") {
      takeState(entry);
    } else if (operation == kIntent) {
      intent_ = entry;
    } else if (tally_.take(entry)) {
      takeCall(entry, operation);
    }
  }

  void finish() {
    tally_.writeTo(history_.getTail().getHead().initTally());
    auto served = history_.initServed(ipc::count(served_));
    for (unsigned i = 0; i < served.size(); ++i) served.adoptWithCaveats(i, std::move(served_[i]));
    if (!intent_.is_null()) readCall(intent_, Entry::Operation::WRITE, history_.initOpenIntent());
  }

 private:
  void takeState(const Json& entry) {
    const std::string to = textOf(entry, "to");
    totals_.setOutcome(bytes(to));
    totals_.setReason(bytes(textOf(entry, "reason")));
    // A reconnect also passes through active, but does not come from paused.
    if (to == "paused") history_.setPaused(true);
    if (to == "active" && textOf(entry, "from") == "paused") history_.setPaused(false);
  }

  void takeCall(const Json& entry, std::string_view operation) {
    const bool change = operation == "write";
    const Json intent = change && concludesIntent(entry) ? std::exchange(intent_, nullptr) : Json();
    if (member(entry, "blocked") != false) return totals_.setBlocked(totals_.getBlocked() + 1);
    if (change) {
      totals_.setWrites(totals_.getWrites() + 1);
      totals_.setWrittenBytes(totals_.getWrittenBytes() + numberOf(entry, "sizeBytes"));
      readSinceChange_.clear();
      return keep(intent.is_null() ? entry : intent, Entry::Operation::WRITE);
    }
    totals_.setReads(totals_.getReads() + 1);
    const std::string hash = textOf(entry, "contentHash");
    if (!hash.empty() && std::exchange(readSinceChange_[pathOf(entry, "path")], hash) != hash) {
      keep(entry, Entry::Operation::READ);
    }
  }

  // Other changes can be refused while one is being committed.
  bool concludesIntent(const Json& write) const {
    const auto same = [&](const char* name) {
      return member(write, name) == member(intent_, name);
    };
    return same("path") && same("kind") && same("from") && same("contentHash") && same("delivery");
  }

  void keep(const Json& entry, Entry::Operation operation) {
    served_.push_back(
        capnp::Orphanage::getForMessageContaining(history_).newOrphan<Entry::Intent>());
    readCall(entry, operation, served_.back().get());
  }

  ipc::History::Builder history_;
  Entry::End::Builder totals_;
  std::vector<capnp::Orphan<Entry::Intent>> served_;
  std::map<std::string, std::string> readSinceChange_;
  Tally tally_;
  Json intent_;
};

void requireSound(const Report& report) {
  if (const auto& fault = report.fault) {
    throw std::runtime_error(
        fmt::format("its log is altered: entry {} {}", fault->entry, fault->what));
  }
  if (report.torn) {
    throw std::runtime_error(fmt::format("its log is torn: entry {} is cut short", report.entries));
  }
  if (report.unpinnedKey) {
    throw std::runtime_error("its log is altered: it has a key that is not on record");
  }
}

}  // namespace

void readHistory(LineReader& log, const Evidence& evidence, ipc::History::Builder history) {
  Historian historian(history);
  const Report report = verifyLog(log, evidence, [&](const Json& entry) { historian.take(entry); });
  requireSound(report);
  historian.finish();
  history.setEnded(report.outcome.has_value());
  auto tail = history.getTail();
  tail.setSizeBytes(report.bytes);
  tail.getHead().setCount(report.entries);
  tail.getHead().setHash(bytes(report.headHash));
}

}  // namespace auditor
