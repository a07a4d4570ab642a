#include "netbridge/relay/net/budget.h"

namespace netbridge::relay {

using Clock = std::chrono::steady_clock;

void Budget::Share::hold(size_t amount) {
  if (amount == 0) return release();
  if (amount_ == 0) {
    since_ = Clock::now();
    place_ = budget_.oldestFirst_.insert(budget_.oldestFirst_.end(), this);
  }
  budget_.used_ = budget_.used_ - amount_ + amount;
  amount_ = amount;
  while (budget_.used_ > budget_.limit_) budget_.evictOldest();
}

void Budget::Share::release() {
  if (amount_ == 0) return;
  budget_.oldestFirst_.erase(place_);
  budget_.used_ -= amount_;
  amount_ = 0;
}

bool Budget::evictOneOlderThan(std::chrono::seconds age) {
  if (oldestFirst_.empty() || Clock::now() - oldestFirst_.front()->since_ < age) return false;
  evictOldest();
  return true;
}

void Budget::evictOldest() {
  Share& oldest = *oldestFirst_.front();
  oldest.release();
  oldest.evict_();
}

}  // namespace netbridge::relay
