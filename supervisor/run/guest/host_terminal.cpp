#include "supervisor/run/guest/host_terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "ipc/bytes.h"

namespace supervisor {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kStatusIsGood = "\x1b[0n";

// Ctrl-Z, once a program has asked for kitty's or xterm's way of reporting keys.
constexpr std::string_view kSpelledSuspendKeys[] = {"\x1b[122;", "\x1b[27;5;122~"};

// Ctrl-\, also in those ways. kitty's tells of Caps Lock and Num Lock too.
// They are whole, as a report of the cursor in row 92 begins alike.
constexpr std::string_view kLeaveKeys[] = {
    "\x1c",         "\x1b[27;5;92~", "\x1b[92;5u",    "\x1b[92;69u",    "\x1b[92;133u",
    "\x1b[92;197u", "\x1b[92;5:1u",  "\x1b[92;69:1u", "\x1b[92;133:1u", "\x1b[92;197:1u"};

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

size_t findLeaveKey(std::string_view typed) {
  size_t first = typed.npos;
  for (const std::string_view key : kLeaveKeys) first = std::min(first, typed.find(key));
  return first;
}

std::string echoOf(std::string_view line) {
  std::string echo(line);
  if (echo.ends_with('\n')) echo.insert(echo.size() - 1, "\r");
  return echo;
}

}  // namespace

HostTerminal::HostTerminal(ipc::Loop& loop, int fd, bool shared, bool clipboard)
    : outlet_(openOutlet(fd)),
      writer_(outlet_.write, clipboard, [this] { return inForeground(); }),
      shared_(shared),
      forKeys_(duplicate(outlet_.fd.get())),
      forScreen_(duplicate(outlet_.fd.get())),
      poll_(loop) {
  // Otherwise its modes are those of a shell's line editor, or of a pager.
  if (inForeground() && (!shared_ || takesLines())) tcgetattr(fd, &first_.emplace());
}

void HostTerminal::describe(ipc::ToInit::Terminal::Builder terminal) const {
  measure(terminal.initSize());
  terminal.setShared(shared_);
  if (!first_) return;
  terminal.setModes(ipc::bytes({reinterpret_cast<const char*>(&*first_), sizeof *first_}));
}

void HostTerminal::measure(ipc::WindowSize::Builder size) const {
  winsize window{};
  ioctl(outlet_.fd.get(), TIOCGWINSZ, &window);
  size.setRows(window.ws_row);
  size.setColumns(window.ws_col);
  size.setWidth(window.ws_xpixel);
  size.setHeight(window.ws_ypixel);
}

void HostTerminal::connect(ipc::Pumps& pumps, ipc::Callback onRegained) {
  onRegained_ = std::move(onRegained);
  keys_ = &pumps.addSource(ipc::Stream::KEYS, std::move(forKeys_),
                           [this](int, std::span<char> space) { return readKeys(space); });
  screen_ = &pumps.addSink(ipc::Stream::SCREEN, std::move(forScreen_),
                           [this](int, std::string_view bytes) { return writeScreen(bytes); });
  claim();
}

// A terminal that does not control us has no jobs to take turns with.
bool HostTerminal::inForeground() const {
  const pid_t group = tcgetpgrp(outlet_.fd.get());
  return group <= 0 || group == getpgrp();
}

bool HostTerminal::takesLines() const {
  termios modes{};
  return tcgetattr(outlet_.fd.get(), &modes) != 0 ||
         (modes.c_lflag & (ICANON | ECHO)) == (ICANON | ECHO);
}

void HostTerminal::setKeysWanted(bool wanted) {
  keysWanted_ = wanted;
  if (!wantsRaw() && original_ && inForeground()) {
    tcsetattr(outlet_.fd.get(), TCSANOW, &*original_);
    original_.reset();
  }
  claim();
}

void HostTerminal::claim() {
  if (!inForeground()) {
    behind_ = true;
    original_.reset();
    return lookAgainSoon();
  }
  if (wantsRaw()) makeRaw();
  if (std::exchange(behind_, false)) onRegained_();
  keys_->pump();
}

void HostTerminal::makeRaw() {
  termios modes{};
  if (tcgetattr(outlet_.fd.get(), &modes) != 0) return;
  if (!original_) original_ = modes;
  cfmakeraw(&modes);
  // The rest of the pipeline still needs its newlines turned into new lines.
  if (shared_) modes.c_oflag = original_->c_oflag;
  tcsetattr(outlet_.fd.get(), TCSANOW, &modes);
}

// Neither a shell that brings a running job forward, nor a pager that leaves, tells us so.
void HostTerminal::lookAgainSoon() {
  poll_.start(100ms, [this] { claim(); });
}

ssize_t HostTerminal::readKeys(std::span<char> space) {
  // Without the echo, what is typed is for a pager, or is somebody's password.
  if (!inForeground() || (!original_ && (wantsRaw() || !takesLines()))) {
    lookAgainSoon();
    errno = EBUSY;
    return -1;
  }
  const ssize_t size = readIfReady(outlet_.fd.get(), space);
  termios modes{};
  if (size == 0 && !original_ && tcgetattr(outlet_.fd.get(), &modes) == 0) {
    // Not a hang-up but Ctrl-D, which the command's terminal must see for itself.
    space[0] = static_cast<char>(modes.c_cc[VEOF]);
    return 1;
  }
  if (size <= 0) return size;
  const std::string_view typed(space.data(), size);
  countStatusAnswers(typed);
  if (const size_t before = leave_ ? findLeaveKey(typed) : typed.npos; before != typed.npos) {
    leave_();
    errno = EBUSY;
    return before > 0 ? static_cast<ssize_t>(before) : -1;
  }
  if (!original_) {
    echoed_ = echoOf(typed);
  } else if (typed.find(static_cast<char>(original_->c_cc[VSUSP])) != typed.npos ||
             std::ranges::any_of(kSpelledSuspendKeys, std::bind_front(holds, typed))) {
    lastSuspendKey_ = Clock::now();
  }
  return size;
}

ssize_t HostTerminal::writeScreen(std::string_view bytes) {
  // Both terminals echo a line, and once is enough.
  if (const std::string echo = std::exchange(echoed_, "");
      !echo.empty() && !writer_.isInTheMiddle() && bytes.starts_with(echo)) {
    return std::ssize(echo);
  }
  return writer_.write(outlet_.fd.get(), bytes);
}

bool HostTerminal::takeSuspendKey() {
  const auto pressed = std::exchange(lastSuspendKey_, std::nullopt);
  return pressed && Clock::now() - *pressed < 5s;
}

void HostTerminal::resetScreen() {
  if (original_ && inForeground()) outlet_.write(outlet_.fd.get(), writer_.modes().undoing());
}

void HostTerminal::countStatusAnswers(std::string_view typed) {
  lastTyped_ += typed;
  for (size_t at = 0; (at = lastTyped_.find(kStatusIsGood, at)) != lastTyped_.npos; ++at) {
    ++statusAnswers_;
  }
  lastTyped_.erase(0, lastTyped_.size() - std::min(lastTyped_.size(), kStatusIsGood.size() - 1));
}

// A terminal answers in order, so once it has answered us, it has answered the command. That may
// have asked the same as we do, so the answers are counted. Some terminals never give one.
void HostTerminal::awaitAnswers() {
  const TerminalWriter::Questions asked = writer_.takeQuestions();
  Clock::time_point deadline = asked.lastAsked ? *asked.lastAsked + 5s : Clock::time_point();
  if (original_ && asked.lastMode && Clock::now() < *asked.lastMode + 2s) {
    deadline = std::max(deadline, Clock::now() + 500ms);
  }
  if (Clock::now() >= deadline) return;
  makeRaw();
  const int fd = outlet_.fd.get();
  const size_t wanted = std::max(asked.aboutStatus, statusAnswers_) + 1;
  std::string_view unsent = TerminalWriter::kAskStatus;
  while (statusAnswers_ < wanted && Clock::now() < deadline) {
    pollfd terminal{.fd = fd, .events = unsent.empty() ? short{POLLIN} : short{POLLOUT}};
    if (poll(&terminal, 1, 50) == 0) continue;
    char chunk[4096];
    const ssize_t size = unsent.empty() ? readIfReady(fd, chunk) : outlet_.write(fd, unsent);
    if (size < 0 && errno == EAGAIN) continue;
    if (size <= 0) return;
    unsent.empty() ? countStatusAnswers({chunk, static_cast<size_t>(size)})
                   : unsent.remove_prefix(size);
  }
}

void HostTerminal::release() {
  poll_.cancel();
  if (keys_ != nullptr && inForeground() && (original_ || takesLines())) {
    awaitAnswers();
    statusAnswers_ = 0;
    // These fail only once the terminal has hung up. TCSAFLUSH would wait for a stalled screen.
    tcflush(outlet_.fd.get(), TCIFLUSH);
    if (original_) tcsetattr(outlet_.fd.get(), TCSANOW, &*original_);
  }
  original_.reset();
}

}  // namespace supervisor
