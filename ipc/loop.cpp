#include "ipc/loop.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fcntl.h>

#include "ipc/fd.h"

namespace ipc {

namespace asio = boost::asio;
using Descriptor = asio::posix::stream_descriptor;

Loop::Loop() : context_(std::make_unique<asio::io_context>(1)) {
  // Asio makes its epoll, event and timer descriptors on first use.
  const asio::steady_timer firstUse(*context_);
}

Loop::~Loop() = default;

void Loop::run() {
  context_->restart();
  context_->run();
}

void Loop::stop() {
  context_->stop();
}

void Loop::post(Callback callback) {
  asio::post(*context_, std::move(callback));
}

struct Timer::State {
  asio::steady_timer timer;
  Callback callback;
  // Asio cannot take back a wait that has expired but not yet been delivered.
  uint64_t generation = 0;
};

Timer::Timer(Loop& loop) : state_(new State{asio::steady_timer(loop.context())}) {}

Timer::~Timer() = default;

void Timer::start(std::chrono::milliseconds delay, Callback callback) {
  state_->callback = std::move(callback);
  state_->timer.expires_after(delay);
  state_->timer.async_wait([weak = std::weak_ptr(state_), mine = ++state_->generation](auto) {
    const auto state = weak.lock();
    if (state && state->generation == mine) std::exchange(state->callback, nullptr)();
  });
}

void Timer::cancel() {
  ++state_->generation;
  state_->callback = nullptr;
  state_->timer.cancel();
}

bool Timer::running() const {
  return state_->callback != nullptr;
}

struct Watch::State : std::enable_shared_from_this<State> {
  State(Loop& loop, int fd) : descriptor(loop.context(), fd) {}

  void wait(Descriptor::wait_type type, Callback callback) {
    descriptor.async_wait(type, [weak = weak_from_this(), callback = std::move(callback)](auto) {
      if (!weak.expired()) callback();
    });
  }

  Descriptor descriptor;
};

Watch::Watch(Loop& loop, int fd) : state_(std::make_shared<State>(loop, fd)) {
  // Asio would make the descriptor non-blocking at the first wait. Let it believe that it has.
  const int flags = check(fcntl(fd, F_GETFL), "fcntl");
  state_->descriptor.native_non_blocking(true);
  check(fcntl(fd, F_SETFL, flags), "fcntl");
}

Watch::~Watch() {
  state_->descriptor.release();
}

void Watch::onceReadable(Callback callback) {
  state_->wait(Descriptor::wait_read, std::move(callback));
}

void Watch::onceWritable(Callback callback) {
  state_->wait(Descriptor::wait_write, std::move(callback));
}

}  // namespace ipc
