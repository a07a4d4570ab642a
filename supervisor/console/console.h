#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ipc/control.capnp.h"
#include "ipc/frame.h"
#include "ipc/loop.h"

namespace supervisor {

/// What the buyer sees and types. All text is escaped here. A reader that stalls never holds up
/// the session: lines wait, and past a bound they are dropped and counted.
class Console {
 public:
  using Send = std::function<void(ipc::Draft<ipc::ToSession>&)>;

  Console(ipc::Loop& loop, int output);

  void show(ipc::FromSession::Reader message);

  /// Takes commands on standard input. `send` may call show().
  void listen(Send send, ipc::Callback onInputEnded);

  /// Whether it listens, and its input has not ended.
  bool attended() const { return attended_; }

  /// Writes what waits, unless the reader has stalled.
  void flush();

 private:
  void line(std::string_view text);
  void obey(std::string_view command);
  void write(std::chrono::milliseconds patience);
  void writeSoon();
  void readInput();

  ipc::Loop& loop_;
  int output_;
  std::string waiting_;
  size_t dropped_ = 0;
  ipc::Timer writeTimer_;

  std::optional<ipc::Watch> input_;
  std::string typed_;
  Send send_;
  ipc::Callback onInputEnded_;
  bool attended_ = false;
};

}  // namespace supervisor
