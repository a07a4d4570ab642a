#include "auditor/history.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <deque>
#include <set>

#include "auditor/tally.h"
#include "ipc/bytes.h"
#include "policy/base64.h"
#include "policy/seen_files.h"

namespace auditor {
namespace {

using Entry = ipc::LogEntry;
using ipc::bytes;

// More than any round of changes has.
constexpr size_t kMaxOpenIntents = 256;

std::string pathOf(const Json& entry, const std::string& name) {
  const std::string exact =
      policy::fromBase64(textOf(entry, (name + "Base64").c_str())).value_or("");
  return exact.empty() ? textOf(entry, name.c_str()) : exact;
}

std::vector<std::string> textsOf(const Json& entry, const char* name) {
  const Json& list = member(entry, name);
  if (!list.is_array()) return {};
  if (!std::all_of(list.begin(), list.end(), [](const Json& item) { return item.is_string(); })) {
    throw std::runtime_error(fmt::format("its log is altered: {} is not a list of texts", name));
  }
  return list.get<std::vector<std::string>>();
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

void readChange(const Json& entry, Entry::Call::Builder call) {
  call.setOperation(Entry::Operation::WRITE);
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

void readIntent(const Json& entry, Entry::Intent::Builder intent) {
  intent.setOldHash(bytes(textOf(entry, "oldHash")));
  intent.setExisted(entry.contains("oldMode"));
  intent.setTempName(bytes(pathOf(entry, "tempName")));
  readChange(entry, intent.initCall());
}

/// Keeps the outcome of a log rather than its entries, so that no length of log is too much.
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
      takeIntent(entry);
    } else if (operation == kResume) {
      resumed_ = true;
    } else if (tally_.take(entry)) {
      takeCall(entry, operation);
    }
  }

  void finish() {
    tally_.writeTo(history_.getTail().getHead().initTally());
    auto intents = history_.initOpenIntents(ipc::count(intents_));
    for (unsigned i = 0; i < intents.size(); ++i) readIntent(intents_[i], intents[i]);
    ipc::fill(history_.initRunsOnHost(ipc::count(hostFiles_)),
              {hostFiles_.begin(), hostFiles_.end()});
    auto delivered = history_.initDelivered(ipc::count(delivered_));
    for (unsigned i = 0; i < delivered.size(); ++i) {
      readChange(parseEntry(delivered_[i]), delivered[i]);
    }
    auto seen = history_.initSeen(ipc::count(seen_.marks()));
    for (unsigned i = 0; const auto& [path, mark] : seen_.marks()) {
      seen[i].setPath(bytes(path));
      seen[i++].setMark(bytes(mark));
    }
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

  void takeIntent(const Json& entry) {
    // What a resume could not settle has been left to the buyer.
    if (std::exchange(resumed_, false)) intents_.clear();
    if (intents_.size() == kMaxOpenIntents) intents_.pop_front();
    intents_.push_back(entry);
  }

  void takeCall(const Json& entry, std::string_view operation) {
    const bool change = operation == "write";
    const Json intent = change ? closeIntentOf(entry) : Json();
    seen_.follow({.isRead = operation == "read",
                  .tool = textOf(entry, "tool"),
                  .kind = textOf(entry, "kind"),
                  .path = pathOf(entry, "path"),
                  .from = pathOf(entry, "from"),
                  .oldHash = textOf(intent, "oldHash"),
                  .contentHash = textOf(entry, "contentHash"),
                  .blockReason = textOf(entry, "blockReason")});
    if (member(entry, "blocked") != false) return totals_.setBlocked(totals_.getBlocked() + 1);
    change ? takeChange(entry) : totals_.setReads(totals_.getReads() + 1);
  }

  void takeChange(Json entry) {
    totals_.setWrites(totals_.getWrites() + 1);
    totals_.setWrittenBytes(totals_.getWrittenBytes() + numberOf(entry, "sizeBytes"));
    for (std::string& path : textsOf(entry, "runsOnHost")) hostFiles_.insert(std::move(path));
    if (!entry.contains("delivery")) return;
    for (const char* bulky : {"reasons", "runsOnHost"}) entry.erase(bulky);
    if (delivered_.size() == ipc::History::MAX_DELIVERED) delivered_.pop_front();
    delivered_.push_back(entry.dump());
  }

  // Null if it has none: other changes can be refused while some are being committed.
  Json closeIntentOf(const Json& write) {
    const auto found = std::ranges::find_if(intents_, [&](const Json& intent) {
      const auto same = [&](const char* name) {
        return member(write, name) == member(intent, name);
      };
      return same("path") && same("kind") && same("from") && same("contentHash") &&
             same("delivery");
    });
    if (found == intents_.end()) return {};
    Json intent = std::move(*found);
    intents_.erase(found);
    return intent;
  }

  ipc::History::Builder history_;
  Entry::End::Builder totals_;
  policy::SeenFiles seen_;
  std::set<std::string> hostFiles_;
  /// As text, which takes a third of the room.
  std::deque<std::string> delivered_;
  Tally tally_;
  std::deque<Json> intents_;
  bool resumed_ = false;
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

void readHistory(LineReader& log, const Evidence& evidence, ipc::History::Builder history,
                 const ipc::ThreadTeam& team) {
  Historian historian(history);
  const Report report = verifyLog(
      log, evidence, [&](const Json& entry) { historian.take(entry); }, team);
  requireSound(report);
  historian.finish();
  history.setEnded(report.outcome.has_value());
  auto tail = history.getTail();
  tail.setSizeBytes(report.bytes);
  tail.getHead().setCount(report.entries);
  tail.getHead().setHash(bytes(report.headHash));
}

}  // namespace auditor
