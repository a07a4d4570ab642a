#include "supervisor/resume/replay.h"

#include <fmt/core.h>

#include <map>

#include "ipc/bytes.h"

namespace supervisor {
namespace {

using Intent = ipc::LogEntry::Intent::Reader;

/// The hash by which the agent knows each path.
using Seen = std::map<std::string, std::string>;

Summary summaryOf(ipc::LogEntry::Call::Reader call) {
  return {.operation = call.getOperation(),
          .tool = ipc::copy(call.getTool()),
          .kind = ipc::copy(call.getKind()),
          .path = ipc::copy(call.getPath()),
          .from = ipc::copy(call.getFrom()),
          .contentHash = ipc::copy(call.getContentHash()),
          .size = call.getSizeBytes(),
          .approved = call.getApproved(),
          .delivery = ipc::copy(call.getDelivery()),
          .hostFiles = ipc::copy(call.getRunsOnHost())};
}

void followMove(const std::string& from, const std::string& to, Seen& seen) {
  Seen moved;
  for (auto it = seen.lower_bound(from); it != seen.end() && it->first.starts_with(from);) {
    const std::string below = it->first.substr(from.size());
    const bool carried = below.empty() || below.starts_with('/');
    if (carried) moved[to + below] = it->second;
    it = carried ? seen.erase(it) : std::next(it);
  }
  moved.merge(seen);
  seen = std::move(moved);
}

void follow(Intent served, Seen& seen, Memory& memory) {
  const Summary call = summaryOf(served.getCall());
  if (call.kind.empty() || call.kind == "write") {
    // Only an edit lands on bytes that the agent has not seen, and it does not show them.
    const auto known = seen.find(call.path);
    const bool blind = served.getExisted() && known != seen.end() &&
                       known->second != ipc::view(served.getOldHash());
    if (!blind) seen[call.path] = call.contentHash;
  } else {
    seen.erase(call.path);
    if (call.kind == "move") followMove(call.from, call.path, seen);
  }
  if (!call.delivery.empty()) memory.noteDelivered(call.delivery, {call});
}

}  // namespace

void replay(const Resumption& resumption, Ledger& ledger, Memory& memory, Audience& audience) {
  const ipc::History::Reader history = resumption.history();
  const auto totals = history.getTotals();
  ledger.setCounts(
      {totals.getReads(), totals.getWrites(), totals.getBlocked(), totals.getWrittenBytes()});
  Seen seen;
  for (const Intent served : history.getServed()) {
    follow(served, seen, memory);
    ledger.noteHostFiles(ipc::copy(served.getCall().getRunsOnHost()));
  }

  if (history.hasOpenIntent()) {
    Summary change = summaryOf(history.getOpenIntent().getCall());
    if (!resumption.landed) {
      audience.warn(
          fmt::format("The change to {} may or may not have landed: look at it", change.path));
    } else if (*resumption.landed) {
      follow(history.getOpenIntent(), seen, memory);
      ledger.concludeInterrupted(change);
    } else {
      change.blockReason = name(policy::Reason::Cancelled);
      ledger.concludeInterrupted(change);
    }
  }
  for (auto& [path, hash] : seen) memory.noteSeen(path, std::move(hash));
}

}  // namespace supervisor
