#pragma once

#include <chrono>
#include <cstdint>

#include "ipc/loop.h"
#include "supervisor/control/audience.h"

namespace supervisor {

/// Warns at 80% of a session's time, and calls `onReached` at its end.
class TimeLimit {
 public:
  TimeLimit(ipc::Loop& loop, Audience& audience, ipc::Callback onReached)
      : timer_(loop), audience_(audience), onReached_(std::move(onReached)) {}

  /// Replaces the limit before. A duration of 0 is none. One that is over is reached at once.
  void set(int64_t startedMs, std::chrono::seconds duration);
  void cancel() { timer_.cancel(); }

  /// Since the epoch, or 0.
  int64_t deadlineMs() const { return deadlineMs_; }

 private:
  ipc::Timer timer_;
  Audience& audience_;
  ipc::Callback onReached_;
  int64_t deadlineMs_ = 0;
};

}  // namespace supervisor
