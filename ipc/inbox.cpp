#include "ipc/inbox.h"

#include <unistd.h>

#include "ipc/fd.h"

namespace ipc {

size_t Inbox::readInto(std::span<char> space) const {
  const ssize_t count = TEMP_FAILURE_RETRY(read(socket_, space.data(), space.size()));
  return count < 0 && errno == ECONNRESET ? 0 : check(count, "lost the channel");
}

size_t Inbox::fill(std::span<char> space) {
  if (ahead_.empty()) {
    if (space.size() >= kChunk) return readInto(space);
    ahead_ = {chunk_.get(), readInto({chunk_.get(), kChunk})};
  }
  const size_t count = ahead_.copy(space.data(), space.size());
  ahead_.remove_prefix(count);
  return count;
}

std::optional<Frame> Inbox::receive() {
  while (const size_t count = fill(reader_.space())) {
    if (auto frame = reader_.advance(count)) return frame;
  }
  if (!reader_.betweenFrames()) throw ProtocolError("a message was cut short");
  return std::nullopt;
}

}  // namespace ipc
