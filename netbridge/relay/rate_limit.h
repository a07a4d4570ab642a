#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string_view>

namespace netbridge::relay {

/// 10 calls in any second, and 300 in any minute. A call that is refused does not count.
class RateLimit {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Counts a call, or names the limit that it would break.
  std::optional<std::string_view> take(Time now) {
    while (!calls_.empty() && now - calls_.front() >= std::chrono::minutes(1)) calls_.pop_front();
    if (calls_.size() >= 300) return "300 calls a minute";
    if (calls_.size() >= 10 && now - calls_[calls_.size() - 10] < std::chrono::seconds(1)) {
      return "10 calls a second";
    }
    calls_.push_back(now);
    return std::nullopt;
  }

 private:
  std::deque<Time> calls_;
};

}  // namespace netbridge::relay
