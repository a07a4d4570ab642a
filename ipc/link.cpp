#include "ipc/link.h"

#include <unistd.h>

#include <cerrno>

namespace ipc {

Link::Link(Loop& loop, Fd socket, size_t maxFrame, Handlers handlers)
    : socket_(std::move(socket)),
      handlers_(std::make_shared<Handlers>(std::move(handlers))),
      watch_(loop, socket_.get()),
      outbox_(watch_, socket_.get(), handlers_->onDrained),
      reader_(maxFrame) {
  setNonBlocking(socket_.get());
  awaitInput();
}

void Link::awaitInput() {
  watch_.onceReadable([this] {
    if (!closed_) readFrame();
  });
}

// One frame a turn, so that a busy peer cannot starve the rest of the loop.
void Link::readFrame() {
  const auto handlers = handlers_;
  try {
    while (true) {
      const std::span<char> space = reader_.space();
      const ssize_t count = TEMP_FAILURE_RETRY(read(socket_.get(), space.data(), space.size()));
      if (count < 0 && errno == EAGAIN) return awaitInput();
      if (count <= 0) return handlers->onClosed("");
      if (auto frame = reader_.advance(count)) {
        awaitInput();
        return handlers->onFrame(std::move(*frame));
      }
    }
  } catch (const ProtocolError& error) {
    const bool destroyed = handlers.use_count() == 1;
    if (!destroyed) closed_ = true;
    handlers->onClosed(error.what());
  }
}

}  // namespace ipc
