#include "supervisor/run/guest/terminal_writer.h"

#include <utility>

namespace supervisor {

ssize_t TerminalWriter::write(int fd, std::string_view bytes) {
  if (!isInTheMiddle()) {
    const Clock::time_point now = Clock::now();
    filter_.feed(bytes, [&](const policy::Piece& piece, policy::Effect effect) {
      if (effect == policy::Effect::Asks) {
        if (!hearsAnswers_()) return;
        questions_.lastAsked = now;
        if (piece.bytes == kAskStatus) ++questions_.aboutStatus;
      }
      if (effect == policy::Effect::SetsMode) questions_.lastMode = now;
      passed_ += piece.bytes;
      modes_.take(piece, effect);
    });
    filtered_ = bytes.size();
  }
  while (written_ < passed_.size()) {
    const ssize_t size = write_(fd, std::string_view(passed_).substr(written_));
    if (size < 0) return size;
    written_ += size;
  }
  passed_.clear();
  written_ = 0;
  return static_cast<ssize_t>(std::exchange(filtered_, 0));
}

}  // namespace supervisor
