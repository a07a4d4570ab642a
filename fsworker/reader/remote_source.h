#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fsworker/paths/source.h"
#include "ipc/channel.h"
#include "ipc/inbox.h"

namespace fsworker {

/// The worker's end of one of the fetcher's lanes. If the fetcher is gone or breaks the protocol,
/// it throws ipc::ProtocolError, which no operation takes for a file that cannot be read.
class RemoteSource final : public Source {
 public:
  /// Takes the next lane that the fetcher offers.
  explicit RemoteSource(ipc::Channel& fetcher);
  RemoteSource(const RemoteSource&) = delete;
  ~RemoteSource() override;

  size_t reach() const override;
  std::span<const Fetched> fetch(Want want, std::span<const policy::RelativePath> paths) override;

 private:
  ipc::Frame exchange(ipc::Draft<ipc::ToFetcher>& request, ipc::FromFetcher::Which expected);
  std::string_view gather(size_t length);

  ipc::Channel lane_;
  ipc::Inbox replies_;
  std::string_view window_;
  /// For an item that is longer than the window.
  std::string gathered_;
  std::vector<Fetched> fetched_;
};

}  // namespace fsworker
