#include "supervisor/session/time_limit.h"

#include <fmt/core.h>

#include <algorithm>

#include "policy/budget.h"
#include "policy/units.h"

namespace supervisor {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

void TimeLimit::set(int64_t startedMs, std::chrono::seconds duration) {
  const milliseconds whole = duration;
  deadlineMs_ = whole == 0ms ? 0 : startedMs + whole.count();
  if (whole == 0ms) return cancel();
  // A clock that was set back gives no extra time.
  const milliseconds left = std::clamp(milliseconds(deadlineMs_ - policy::nowMs()), 0ms, whole);
  if (left == 0ms) return onReached_();
  const milliseconds last =
      std::min(left, whole - milliseconds(policy::warningPoint(whole.count())));
  timer_.start(left - last, [this, last] {
    const auto shown = std::chrono::ceil<std::chrono::seconds>(last);
    audience_.warn(
        fmt::format("80% of the time limit is used ({} left)", policy::formatDuration(shown)));
    timer_.start(last, onReached_);
  });
}

}  // namespace supervisor
