#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <utility>

#include "ipc/pumps.h"
#include "policy/terminal/modes.h"

namespace supervisor {

/// The only way from a command to a terminal of the buyer's.
class TerminalWriter {
 public:
  using Clock = std::chrono::steady_clock;

  /// What the terminal has been sent that it may answer.
  struct Questions {
    std::optional<Clock::time_point> lastAsked;
    /// Some modes bring a report at once.
    std::optional<Clock::time_point> lastMode;
    size_t aboutStatus = 0;
  };

  static constexpr std::string_view kAskStatus = "\x1b[5n";

  /// Questions are dropped unless `hearsAnswers`, or a shell would read those.
  TerminalWriter(ipc::Sink::Write write, bool clipboard, std::function<bool()> hearsAnswers)
      : write_(std::move(write)), filter_(clipboard), hearsAnswers_(std::move(hearsAnswers)) {}

  /// Like write(2). After EAGAIN it must be given the same bytes again, and may be given more.
  ssize_t write(int fd, std::string_view bytes);
  bool isInTheMiddle() const { return filtered_ != 0; }

  const policy::ScreenModes& modes() const { return modes_; }
  /// Since the last call.
  Questions takeQuestions() { return std::exchange(questions_, {}); }

 private:
  ipc::Sink::Write write_;
  policy::TerminalFilter filter_;
  std::function<bool()> hearsAnswers_;
  policy::ScreenModes modes_;
  Questions questions_;
  /// So many bytes went into the filter, and so much of what came out has been written.
  size_t filtered_ = 0;
  std::string passed_;
  size_t written_ = 0;
};

}  // namespace supervisor
