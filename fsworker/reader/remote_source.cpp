#include "fsworker/reader/remote_source.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "fsworker/fetcher/lane.h"
#include "ipc/bytes.h"

namespace fsworker {
namespace {

using ipc::FromFetcher;

constexpr size_t kMaxReply = 64 * Lane::kMaxPaths;

void require(bool holds, const char* fault) {
  if (!holds) throw ipc::ProtocolError(fmt::format("jailbox-fetcher {}", fault));
}

ipc::Fd receiveAttached(ipc::Channel& fetcher, FromFetcher::Which expected) {
  ipc::Fd attached;
  const std::optional<ipc::Frame> frame = fetcher.receive(&attached);
  require(frame && frame->as<FromFetcher>().which() == expected && attached, "offers no lane");
  return attached;
}

std::string_view mapWindow(const ipc::Fd& memory) {
  const void* window = mmap(nullptr, Lane::kWindowSize, PROT_READ, MAP_SHARED, memory.get(), 0);
  if (window == MAP_FAILED) ipc::throwErrno("cannot map the fetcher's window");
  return {static_cast<const char*>(window), Lane::kWindowSize};
}

}  // namespace

RemoteSource::RemoteSource(ipc::Channel& fetcher)
    : lane_(receiveAttached(fetcher, FromFetcher::LANE), kMaxReply),
      replies_(lane_.fd(), kMaxReply),
      window_(mapWindow(receiveAttached(fetcher, FromFetcher::WINDOW))) {}

RemoteSource::~RemoteSource() {
  munmap(const_cast<char*>(window_.data()), window_.size());
}

size_t RemoteSource::reach() const {
  return Lane::kMaxPaths;
}

std::span<const Fetched> RemoteSource::fetch(Want want,
                                             std::span<const policy::RelativePath> paths) {
  ipc::Draft<ipc::ToFetcher> request;
  auto fetch = request->initFetch();
  fetch.setPart(want.part);
  fetch.setLimit(want.limit);
  auto fields = fetch.initPaths(static_cast<unsigned>(std::min(paths.size(), reach())));
  for (unsigned i = 0; i < fields.size(); ++i) fields.set(i, ipc::bytes(paths[i].text()));

  const ipc::Frame reply = exchange(request, FromFetcher::FETCHED);
  const auto items = reply.as<FromFetcher>().getFetched();
  require(items.size() > 0 && items.size() <= fields.size(), "answered for other paths");
  fetched_.clear();
  std::string().swap(gathered_);
  std::string_view rest = window_;
  for (const auto item : items) {
    const size_t length = item.getLength();
    require(length <= rest.size() || items.size() == 1, "overran its window");
    require(want.part != ipc::Part::BYTES || length <= std::max(want.limit, Want::kHeadBytes),
            "overran the limit");
    fetched_.push_back({item.getError(), item.getType(), item.getSize(), item.getVersion(),
                        item.getPartial(),
                        length <= rest.size() ? rest.substr(0, length) : gather(length),
                        item.getMode(), item.getHasOtherNames()});
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return fetched_;
}

std::string_view RemoteSource::gather(size_t length) {
  gathered_.reserve(length);
  for (gathered_ += window_; gathered_.size() < length;) {
    ipc::Draft<ipc::ToFetcher> request;
    request->setGoOn();
    exchange(request, FromFetcher::FILLED);
    gathered_ += window_.substr(0, length - gathered_.size());
  }
  return gathered_;
}

ipc::Frame RemoteSource::exchange(ipc::Draft<ipc::ToFetcher>& request,
                                  FromFetcher::Which expected) {
  const std::string encoded = request.encode();
  try {
    lane_.sendEncoded(encoded);
    std::optional<ipc::Frame> reply = replies_.receive();
    if (!reply) throw ipc::ProtocolError("it has ended");
    if (reply->as<FromFetcher>().which() == expected) return std::move(*reply);
    throw ipc::ProtocolError("it spoke out of turn");
  } catch (const std::exception& error) {
    // Whatever it was, requests and replies are out of step now.
    throw ipc::ProtocolError(fmt::format("lost jailbox-fetcher: {}", error.what()));
  }
}

}  // namespace fsworker
