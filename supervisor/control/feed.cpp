#include "supervisor/control/feed.h"

#include <fmt/core.h>

#include "policy/units.h"

namespace supervisor {

void showCall(Audience& audience, const Summary& call) {
  // The verdict comes first, where no path can pose as it.
  const bool refused = !call.blockReason.empty();
  std::string text = fmt::format("{:<8}{:<16} ", refused ? "refused" : "ok", call.tool);
  if (!call.from.empty()) text += call.from + " -> ";
  text += call.path;
  if (refused) {
    text += fmt::format("  ({})", call.blockReason);
  } else if (!call.contentHash.empty() && call.from.empty()) {
    text += fmt::format("  ({})", policy::formatSize(call.size));
  }
  audience.event(text, refused ? Audience::Tone::REFUSED : Audience::Tone::SERVED);
}

}  // namespace supervisor
