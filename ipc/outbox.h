#pragma once

#include <deque>
#include <string>

#include "ipc/loop.h"

namespace ipc {

/// Writes to a non-blocking descriptor and keeps what does not fit yet. Its owner bounds the
/// backlog. Once a write fails, everything is dropped. SIGPIPE must be ignored.
class Outbox {
 public:
  /// `onDrained` runs whenever a backlog has gone, written or dropped.
  Outbox(Watch& watch, int fd, Callback onDrained)
      : watch_(watch), fd_(fd), onDrained_(std::move(onDrained)) {}

  void push(std::string bytes);
  size_t backlog() const { return backlog_; }
  bool broken() const { return broken_; }

 private:
  void flush();

  Watch& watch_;
  int fd_;
  Callback onDrained_;
  std::deque<std::string> queue_;
  size_t written_ = 0;  // Of the queue's front.
  size_t backlog_ = 0;
  bool broken_ = false;
};

}  // namespace ipc
