#include "fsworker/fetcher/lane.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <vector>

#include "ipc/bytes.h"
#include "policy/budget.h"
#include "policy/refusal.h"

namespace fsworker {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMaxRequest = 2 * Lane::kMaxPaths * policy::RelativePath::kMaxLength;

// The worker cannot heed a cancellation or its time limit while it waits for a slow disk.
constexpr std::chrono::milliseconds kTimeForBatch{20};

// The seals leave our own mapping as the only way to change the memory.
char* mapAndSeal(const ipc::Fd& memory) {
  ipc::check(ftruncate(memory.get(), Lane::kWindowSize), "cannot size the window");
  void* window =
      mmap(nullptr, Lane::kWindowSize, PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (window == MAP_FAILED) ipc::throwErrno("cannot map the window");
  constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL;
  ipc::check(fcntl(memory.get(), F_ADD_SEALS, kSeals), "cannot seal the window");
  return static_cast<char*>(window);
}

void describe(const Fetched& found, ipc::FromFetcher::Item::Builder item) {
  item.setError(found.error);
  item.setType(found.type);
  item.setSize(found.size);
  item.setVersion(found.version);
  item.setMode(found.mode);
  item.setHasOtherNames(found.hasOtherNames);
  item.setPartial(found.partial);
  item.setLength(found.bytes.size());
}

}  // namespace

Lane::Lane(const ipc::Fd& root) : Lane(root, ipc::makeSocketPair()) {}

Lane::Lane(const ipc::Fd& root, std::pair<ipc::Fd, ipc::Fd> ends)
    : root_(root),
      channel_(std::move(ends.first), kMaxRequest),
      farEnd_(std::move(ends.second)),
      memory_(ipc::check(memfd_create("window", MFD_CLOEXEC | MFD_ALLOW_SEALING), "memfd_create")),
      window_(mapAndSeal(memory_)) {}

Lane::~Lane() {
  munmap(window_, kWindowSize);
}

void Lane::offer(ipc::Channel& worker) {
  ipc::Draft<ipc::FromFetcher> message;
  message->setLane();
  worker.send(message, std::exchange(farEnd_, {}).get());
  message->setWindow();
  worker.send(message, std::exchange(memory_, {}).get());
}

void Lane::serve() {
  while (const std::optional<ipc::Frame> frame = channel_.receive()) {
    const auto request = frame->as<ipc::ToFetcher>();
    ipc::Draft<ipc::FromFetcher> reply;
    if (request.isFetch()) {
      fetch(request.getFetch(), *reply);
    } else if (request.isGoOn() && !rest_.empty()) {
      fillFrom(0);
      reply->setFilled();
    } else {
      throw ipc::ProtocolError("the worker sent a message out of turn");
    }
    channel_.send(reply);
    if (rest_.empty()) source_.reset();
  }
}

void Lane::fetch(ipc::ToFetcher::Fetch::Reader request, ipc::FromFetcher::Builder reply) {
  if (request.getPaths().size() > kMaxPaths || request.getLimit() > policy::kFileSizeCeiling) {
    throw ipc::ProtocolError("the worker asked for too much");
  }
  // Each request starts at the project's top, so that it sees the project as it is now.
  rest_ = {};
  source_.emplace(root_);
  const Clock::time_point end = Clock::now() + kTimeForBatch;
  // Never known as a file, whatever the worker knows: gVisor would not let it open a pipe.
  const Want want{request.getPart(), request.getLimit()};
  std::vector<Fetched> items;
  size_t used = 0;
  for (const auto path : request.getPaths()) {
    const Fetched found = fetchOne(want, ipc::view(path));
    if (!items.empty() && found.bytes.size() > kWindowSize - used) break;
    items.push_back(found);
    rest_ = found.bytes;
    fillFrom(used);
    used += found.bytes.size();
    // With a quarter left, the next file is seldom read in vain.
    if (used > kWindowSize / 4 * 3 || found.partial || Clock::now() > end) break;
  }
  auto fields = reply.initFetched(ipc::count(items));
  for (unsigned i = 0; i < fields.size(); ++i) describe(items[i], fields[i]);
}

Fetched Lane::fetchOne(Want want, std::string_view text) try {
  return source_->fetchOne(want, policy::RelativePath::parse(text));
} catch (const policy::Refused&) {
  throw ipc::ProtocolError("the worker named a path that is not in the project");
} catch (const std::bad_alloc&) {
  return {.error = ENOMEM};
}

void Lane::fillFrom(size_t offset) {
  rest_.remove_prefix(rest_.copy(window_ + offset, kWindowSize - offset));
}

}  // namespace fsworker
