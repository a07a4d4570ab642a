#pragma once

// Asio's event loop behind a header that is quick to compile. A callback never runs after its
// Timer or Watch is gone, and an exception from one leaves through Loop::run().

#include <chrono>
#include <functional>
#include <memory>

namespace boost::asio {
class io_context;
}

namespace ipc {

using Callback = std::function<void()>;

class Loop {
 public:
  /// Makes all the descriptors that it will need, so that it works under a seccomp filter.
  Loop();
  ~Loop();

  /// Returns after stop(), or when nothing is left to wait for. It may be called again.
  void run();
  void stop();
  void post(Callback callback);

  boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
};

class Timer {
 public:
  explicit Timer(Loop& loop);
  Timer(const Timer&) = delete;
  ~Timer();

  /// Replaces what was started before.
  void start(std::chrono::milliseconds delay, Callback callback);
  void cancel();
  bool running() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Waits on a descriptor without owning it or changing its flags, so a terminal that is shared
/// with a shell is safe to watch. A regular file is always ready.
class Watch {
 public:
  Watch(Loop& loop, int fd);
  Watch(const Watch&) = delete;
  ~Watch();

  void onceReadable(Callback callback);
  void onceWritable(Callback callback);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace ipc
