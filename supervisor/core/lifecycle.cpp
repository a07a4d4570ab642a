#include "supervisor/core/lifecycle.h"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace supervisor {

using enum policy::State;

void Lifecycle::require(bool allowed, std::string_view command) const {
  if (allowed) return;
  throw std::invalid_argument(fmt::format("cannot {}: the session is {}", command, name(state_)));
}

void Lifecycle::restore(std::string_view last, bool paused) {
  for (const policy::State final : {Completed, Aborted}) {
    if (last == name(final)) state_ = final;
  }
  wasActive_ = !last.empty();
  pausedByBuyer_ = paused;
}

void Lifecycle::pause(std::string_view reason) {
  require(state_ == Active || (state_ == Paused && !pausedByBuyer_), "pause");
  pausedByBuyer_ = true;
  settle(reason);
}

void Lifecycle::resume(std::string_view reason) {
  require(state_ == Paused, "resume");
  pausedByBuyer_ = pausedByRelay_ = false;
  settle(reason);
}

void Lifecycle::accept(std::string_view reason) {
  require(state_ == Active || state_ == Paused, "accept");
  moveTo(Completed, reason);
}

void Lifecycle::abort(std::string_view reason) {
  if (!isFinal(state_)) moveTo(Aborted, reason);
}

void Lifecycle::setConnected(bool connected, std::string_view reason) {
  connected_ = connected;
  wasActive_ |= connected;
  settle(reason);
}

void Lifecycle::setPausedByRelay(bool paused) {
  pausedByRelay_ = paused;
  settle(paused ? "by the relay" : "resumed by the relay");
}

void Lifecycle::settle(std::string_view reason) {
  if (isFinal(state_) || (state_ == Pending && !connected_)) return;
  moveTo(!connected_ ? Disconnected : pausedByBuyer_ || pausedByRelay_ ? Paused : Active, reason);
}

// What has no direct move goes through Active. Nothing is served on the way, since both moves
// happen before the event loop turns again.
void Lifecycle::moveTo(policy::State target, std::string_view reason) {
  if (state_ == target) return;
  if (!mayMove(state_, target)) onMove_(std::exchange(state_, Active), Active, reason);
  onMove_(std::exchange(state_, target), target, reason);
}

}  // namespace supervisor
