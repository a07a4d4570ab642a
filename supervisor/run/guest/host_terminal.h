#pragma once

#include <termios.h>

#include <chrono>
#include <optional>

#include "supervisor/run/guest/outlet.h"
#include "supervisor/run/guest/terminal_writer.h"

namespace supervisor {

/// The buyer's terminal, behind the command's own. It is raw while we are its foreground job, and
/// the shell always gets it back as it was.
///
/// In a pipeline it is `shared`: a pager may be using it. Then it stays as it is, and the command
/// gets whole lines, until the command wants keys.
class HostTerminal {
 public:
  /// `fd` is one of our standard streams. Make it before confinement.
  HostTerminal(ipc::Loop& loop, int fd, bool shared, bool clipboard);
  HostTerminal(const HostTerminal&) = delete;
  ~HostTerminal() { release(); }

  void describe(ipc::ToInit::Terminal::Builder terminal) const;
  void measure(ipc::WindowSize::Builder size) const;

  /// Carries keys and screen from now on. `onRegained` runs when we return to the foreground.
  void connect(ipc::Pumps& pumps, ipc::Callback onRegained);

  void setKeysWanted(bool wanted);
  /// From now on, Ctrl-\ is not for the command: it runs this.
  void onLeaveKey(ipc::Callback leave) { leave_ = std::move(leave); }

  /// Takes it, now or as soon as we are in the foreground.
  void claim();

  /// Gives it back, without the input that was meant for the command.
  void release();

  /// Undoes what the command has left on: mouse reports, colours and the like.
  void resetScreen();

  /// Whether Ctrl-Z was pressed a moment ago. True once for each press.
  bool takeSuspendKey();

  bool hasShownAll() const { return screen_->drained(); }

 private:
  using Clock = std::chrono::steady_clock;

  bool inForeground() const;
  bool takesLines() const;
  bool wantsRaw() const { return !shared_ || keysWanted_; }
  ssize_t readKeys(std::span<char> space);
  ssize_t writeScreen(std::string_view bytes);
  void lookAgainSoon();
  void makeRaw();
  void countStatusAnswers(std::string_view typed);
  void awaitAnswers();

  Outlet outlet_;
  TerminalWriter writer_;
  bool shared_;
  bool keysWanted_ = false;
  bool behind_ = false;
  std::optional<termios> original_;  // While it is raw.
  std::optional<termios> first_;     // As we found it, if that was how a command would.
  ipc::Fd forKeys_;
  ipc::Fd forScreen_;
  ipc::Source* keys_ = nullptr;
  ipc::Sink* screen_ = nullptr;
  ipc::Callback onRegained_;
  ipc::Callback leave_;
  ipc::Timer poll_;
  std::string echoed_;
  size_t statusAnswers_ = 0;
  /// An answer may come in two parts.
  std::string lastTyped_;
  std::optional<Clock::time_point> lastSuspendKey_;
};

}  // namespace supervisor
