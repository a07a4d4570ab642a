#include "fsworker/helper_thread.h"

namespace fsworker {

HelperThread::HelperThread() : thread_([this] { serve(); }) {
  runOnBoth([] {});
}

HelperThread::~HelperThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void HelperThread::runOnBoth(const std::function<void()>& job) {
  std::packaged_task<void()> here(std::cref(job));
  std::packaged_task<void()> there(std::cref(job));
  std::future<void> doneHere = here.get_future();
  std::future<void> doneThere = there.get_future();
  {
    const std::lock_guard lock(mutex_);
    task_ = std::move(there);
  }
  changed_.notify_one();
  here();
  doneThere.get();
  doneHere.get();
}

void HelperThread::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopping_ || task_.valid(); });
    if (stopping_) return;
    std::packaged_task<void()> task = std::move(task_);
    lock.unlock();
    task();
  }
}

}  // namespace fsworker
