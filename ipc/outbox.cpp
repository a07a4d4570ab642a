#include "ipc/outbox.h"

#include <unistd.h>

#include <cerrno>

namespace ipc {

void Outbox::push(std::string bytes) {
  if (broken_ || bytes.empty()) return;
  backlog_ += bytes.size();
  queue_.push_back(std::move(bytes));
  if (queue_.size() == 1) flush();
}

void Outbox::flush() {
  while (!queue_.empty()) {
    const std::string_view rest = std::string_view(queue_.front()).substr(written_);
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd_, rest.data(), rest.size()));
    if (count < 0 && errno == EAGAIN) {
      watch_.onceWritable([this] {
        flush();
        // A copy, because the callback may destroy this outbox.
        if (const Callback onDrained = onDrained_; backlog_ == 0 && onDrained) onDrained();
      });
      return;
    }
    if (count < 0) {
      broken_ = true;
      queue_.clear();
      backlog_ = 0;
      return;
    }
    backlog_ -= count;
    written_ += count;
    if (written_ == queue_.front().size()) {
      queue_.pop_front();
      written_ = 0;
    }
  }
}

}  // namespace ipc
