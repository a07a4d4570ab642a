#include "supervisor/serve/resume/replay.h"

#include <fmt/core.h>

#include "ipc/bytes.h"

namespace supervisor {

void replay(const Resumption& resumption, Ledger& ledger, Memory& memory, Audience& audience) {
  const ipc::History::Reader history = resumption.history();
  memory.restore(history);

  for (size_t i = 0; const auto intent : history.getOpenIntents()) {
    const std::optional<bool> landed = resumption.landed.at(i++);
    Summary change = Summary::of(intent.getCall());
    if (!landed) {
      audience.warn(
          fmt::format("The change to {} may or may not have landed: look at it", change.path));
      continue;
    }
    if (*landed) {
      memory.learnInterrupted(change, ipc::view(intent.getOldHash()));
    } else {
      change.blockReason = name(policy::Reason::Cancelled);
    }
    ledger.concludeInterrupted(change);
  }
}

}  // namespace supervisor
