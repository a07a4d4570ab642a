#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace fsworker {

/// The worker's second thread. It is made once, because a confined process can make none.
class HelperThread {
 public:
  /// Returns once the thread runs, and so has made the system calls that start one.
  HelperThread();
  ~HelperThread();

  /// Runs `job` on this thread and the helper at once. When both are done, throws what either did.
  void runOnBoth(const std::function<void()>& job);

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::packaged_task<void()> task_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace fsworker
