#pragma once

#include <sys/types.h>

#include "supervisor/helpers/child.h"

namespace supervisor {

/// Ends a sandbox without its help, by way of its first process. The kernel lets that one finish
/// dying only after all others in its PID namespace; bwrap's exit proves no such thing.
class SandboxHandle {
 public:
  /// `child` has not spoken yet.
  explicit SandboxHandle(Child& child);

  /// Waits for its first message, and leaves that unread. Does nothing if none comes.
  void grasp();
  bool held() const { return static_cast<bool>(first_); }
  pid_t firstProcess() const { return firstId_; }

  /// Kills everything inside. False if something is still there after a while.
  bool killAll();

 private:
  int channel_;
  pid_t bwrap_;
  pid_t firstId_ = 0;
  ipc::Fd first_;
};

}  // namespace supervisor
