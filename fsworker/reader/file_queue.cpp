#include "fsworker/reader/file_queue.h"

#include <algorithm>

namespace fsworker {
namespace {

constexpr size_t kMinBatch = 64;
constexpr size_t kLongestRun = 32;

}  // namespace

void FileQueue::drain(Source& source, uint64_t limit, const Visit& visit) {
  const Want want{.part = ipc::Part::BYTES, .limit = limit, .knownAsFile = true};
  std::vector<Job> taken;
  std::vector<policy::RelativePath> paths;
  while (taken.size() >= source.reach() || topUp(taken, source.reach())) {
    paths.resize(std::min(taken.size(), source.reach()));
    for (size_t i = 0; i < paths.size(); ++i) paths[i] = taken[i].path;
    const std::span<const Fetched> files = source.fetch(want, paths);
    for (size_t i = 0; i < files.size(); ++i) {
      if (!visit(taken[i], Fetched(files[i]))) return;
    }
    taken.erase(taken.begin(), taken.begin() + std::ssize(files));
  }
}

bool FileQueue::topUp(std::vector<Job>& taken, size_t count) {
  const size_t batch = std::max(kMinBatch, 2 * count);
  if (runsLow(batch)) {
    if (const std::unique_lock turn(walking_, std::try_to_lock); turn) refill(batch);
  }
  pop(taken, count);
  if (taken.empty()) {
    const std::lock_guard turn(walking_);
    pop(taken, count);
    if (taken.empty()) {
      if (std::optional<Job> job = walkOn_()) taken.push_back(std::move(*job));
    }
  }
  return !taken.empty();
}

bool FileQueue::runsLow(size_t batch) {
  const std::lock_guard lock(mutex_);
  return jobs_.size() < batch;
}

void FileQueue::refill(size_t batch) {
  std::vector<Job> found;
  while (found.size() < batch) {
    std::optional<Job> job = walkOn_();
    if (!job) break;
    found.push_back(std::move(*job));
  }
  const std::lock_guard lock(mutex_);
  std::ranges::move(found, std::back_inserter(jobs_));
}

void FileQueue::pop(std::vector<Job>& taken, size_t count) {
  const std::lock_guard lock(mutex_);
  // Threads that open files in one folder contend for it in the kernel, so each takes a run.
  count = std::max(count, std::min(kLongestRun, jobs_.size() / 4));
  for (; taken.size() < count && !jobs_.empty(); jobs_.pop_front()) {
    taken.push_back(std::move(jobs_.front()));
  }
}

}  // namespace fsworker
