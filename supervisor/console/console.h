#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ipc/loop.h"

namespace supervisor {

/// What the buyer sees and types. All text is escaped here. A reader that stalls never holds up
/// the session: lines wait, and past a bound they are dropped and counted.
class Console {
 public:
  Console(ipc::Loop& loop, int output);

  void line(std::string_view text);
  void field(std::string_view label, std::string_view value);

  /// A line with the time of day.
  void event(std::string_view text);
  void warn(std::string_view text);

  /// Passes on each line of standard input that is not blank, trimmed and in lower case.
  void listen(std::function<void(std::string_view)> onCommand);

  /// Writes what waits, unless the reader has stalled.
  void flush();

 private:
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
  std::function<void(std::string_view)> onCommand_;
};

}  // namespace supervisor
