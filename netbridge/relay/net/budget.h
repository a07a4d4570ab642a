#pragma once

#include <chrono>
#include <cstddef>
#include <list>

#include "ipc/loop.h"

namespace netbridge::relay {

/// An amount that many share. When it runs out, whoever has held some for longest is evicted, so
/// that those who stall cannot keep out those who move.
class Budget {
 public:
  class Share {
   public:
    /// `evict` must give up what the share stands for, and must not destroy the share.
    Share(Budget& budget, ipc::Callback evict) : budget_(budget), evict_(std::move(evict)) {}
    Share(const Share&) = delete;
    ~Share() { release(); }

    size_t amount() const { return amount_; }

    /// May evict any holder, also this one.
    void hold(size_t amount);
    void release();

   private:
    friend Budget;

    Budget& budget_;
    ipc::Callback evict_;
    size_t amount_ = 0;
    std::chrono::steady_clock::time_point since_;
    std::list<Share*>::iterator place_;
  };

  explicit Budget(size_t limit) : limit_(limit) {}
  Budget(const Budget&) = delete;

  size_t used() const { return used_; }

  /// False if nobody has held a share for that long.
  bool evictOneOlderThan(std::chrono::seconds age);

 private:
  void evictOldest();

  size_t limit_;
  size_t used_ = 0;
  std::list<Share*> oldestFirst_;
};

}  // namespace netbridge::relay
