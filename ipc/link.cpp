#include "ipc/link.h"

#include <unistd.h>

#include <cerrno>

namespace ipc {

Link::Link(Loop& loop, Fd socket, size_t maxFrame, Handlers handlers)
    : socket_(std::move(socket)),
      handlers_(std::make_shared<Handlers>(std::move(handlers))),
      watch_(loop, socket_.get()),
      outbox_(watch_, socket_.get(), [this] { reportDrained(); }),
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
  std::string fault;
  try {
    while (true) {
      const std::span<char> space = reader_.space();
      const ssize_t count = TEMP_FAILURE_RETRY(read(socket_.get(), space.data(), space.size()));
      if (count < 0 && errno == EAGAIN) return awaitInput();
      if (count <= 0) break;
      if (auto frame = reader_.advance(count)) {
        awaitInput();
        return handlers->onFrame(std::move(*frame));
      }
    }
    if (!reader_.betweenFrames()) fault = "a message was cut short";
  } catch (const ProtocolError& error) {
    fault = error.what();
  } catch (const kj::Exception&) {
    fault = "a message is malformed";
  }
  const bool destroyed = handlers.use_count() == 1;
  if (!destroyed) closed_ = true;
  handlers->onClosed(fault);
}

void Link::reportDrained() const {
  const auto handlers = handlers_;
  if (!closed_ && handlers->onDrained) handlers->onDrained();
}

}  // namespace ipc
