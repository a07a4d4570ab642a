#pragma once

#include <string_view>

#include "ipc/frame.h"

namespace ipc {

/// Blocking frames from a socket, in as few system calls as can be, since under gVisor each costs
/// as much as a whole small call. It reads ahead, so nothing else may read there, and takes no
/// descriptors.
class Inbox {
 public:
  Inbox(int socket, size_t maxFrame) : socket_(socket), reader_(maxFrame) {}

  /// Empty once the peer has closed its end.
  std::optional<Frame> receive();

  /// Whether it has read the start of a further frame.
  bool holdsMore() const { return !ahead_.empty(); }

 private:
  static constexpr size_t kChunk = 64 << 10;

  size_t readInto(std::span<char> space) const;
  size_t fill(std::span<char> space);

  int socket_;
  FrameReader reader_;
  std::unique_ptr<char[]> chunk_ = std::make_unique_for_overwrite<char[]>(kChunk);
  std::string_view ahead_;
};

}  // namespace ipc
