#include "supervisor/run/companion.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "policy/text.h"
#include "policy/units.h"
#include "supervisor/buyer/review/desk.h"
#include "supervisor/changes/live_stage.h"
#include "supervisor/changes/stage/unasked.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

constexpr int kSocket = STDERR_FILENO + 1;
constexpr size_t kMaxRows = 20;

// A run that is over by then, and has changed nothing, never pays for the review's helpers.
constexpr std::chrono::milliseconds kShortRun{200};

struct Tally {
  policy::Counts counts;
  /// Whether there is anything to report.
  bool hasNews = true;
};

// All that the two say to each other, besides the tally.
enum Word : char { kReady = 'r', kCompleted = 'c', kAborted = 'a', kReport = 'p', kLanded = 'l' };

void tell(int socket, const auto& value) {
  // If the other has gone, the next attempt to hear from it shows that.
  [[maybe_unused]] const ssize_t sent = write(socket, &value, sizeof value);
}

template <typename Value>
std::optional<Value> hear(int socket) {
  Value value{};  // NOLINT(bugprone-invalid-enum-default-initialization): only what is read counts.
  const bool whole = TEMP_FAILURE_RETRY(read(socket, &value, sizeof value)) == sizeof value;
  return whole ? std::optional(value) : std::nullopt;
}

bool hearsWithin(std::chrono::milliseconds time) {
  pollfd readable{.fd = kSocket, .events = POLLIN};
  return poll(&readable, 1, static_cast<int>(time.count())) > 0;
}

bool isDismissedWithin(std::chrono::milliseconds time) {
  char word = 0;
  return hearsWithin(time) && recv(kSocket, &word, 1, MSG_PEEK) <= 0;
}

bool hasNews(const Overview& overview) {
  return overview.count() > 0 || !overview.strays.empty() || !overview.ignored.empty() ||
         !overview.notes.empty();
}

void say(std::string_view line) {
  ipc::writeAll(STDERR_FILENO, policy::escapeForTerminal(line) + '\n', "cannot print");
}

bool isAttended() {
  return isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
}

bool isInForeground() {
  const pid_t group = tcgetpgrp(STDIN_FILENO);
  return group <= 0 || group == getpgrp();
}

class Accompaniment {
 public:
  Accompaniment(const StageFolder& stage, bool lands)
      : place_(placeOf(stage)),
        desk_(stage, lands || isAttended() ? Desk::Power::Land : Desk::Power::Look) {
    if (lands) unasked_.emplace(desk_.stage(), desk_.turn(), desk_.applier());
  }

  void run() {
    if (unasked_) tell(kSocket, kReady);
    while (unasked_ && !hearsWithin(unasked_->pause())) unasked_->landIfQuiet();
    const std::optional<Word> end = hear<Word>(kSocket);
    if (unasked_) unasked_->finish(end == kCompleted);
    if (!end) return;
    const Overview& overview = desk_.stage().look({});
    tell(kSocket, Tally{count(overview), hasNews(overview)});
    const std::optional<Word> wanted = hear<Word>(kSocket);
    if (wanted && unasked_) reportLanded();
    if (wanted == kReport) reportWaiting();
  }

  void standIn() {
    desk_.stage().look({});
    reportWaiting();
  }

 private:
  static std::string placeOf(const StageFolder& stage) {
    const std::vector<StageFolder> here = StageFolder::around(std::filesystem::current_path());
    const bool isHere = !here.empty() && here.front().project() == stage.project();
    return isHere ? "" : fmt::format(" in {}", stage.project().native());
  }

  policy::Counts count(const Overview& overview) const {
    std::map<policy::RelativePath, uint64_t> sizes;
    if (unasked_) sizes = unasked_->landed();
    for (const size_t index : overview.listed()) {
      sizes[overview.differences[index].path] = overview.differences[index].newSize;
    }
    policy::Counts counts{.writes = sizes.size()};
    for (const auto& [path, size] : sizes) counts.writtenBytes += size;
    return counts;
  }

  void reportWaiting() {
    const Overview& overview = desk_.stage().overview();
    const bool waits = overview.count() > 0;
    if (waits && isAttended() && isInForeground()) {
      desk_.interruption().forget();
      desk_.askAndAct();
      return;
    }
    if (hasNews(overview)) desk_.printSummary(STDERR_FILENO, kMaxRows);
    if (!waits) return;
    const std::string option = stageOptionFor(desk_.stage().folder());
    say(fmt::format("This waits in the stage. Go on{} with one of:", place_));
    say(fmt::format(
        "  jailbox review{0}  |  jailbox diff{0}  |  jailbox apply{0}  |  jailbox discard{0}",
        option));
    say("Or review it in the browser, with jailbox web.");
  }

  void reportLanded() {
    for (const std::string& warning : unasked_->warnings()) showWarning(warning);
    for (const std::string& sentence : unasked_->sentences()) say(sentence);
    if (unasked_->session().empty()) return;
    say(fmt::format("{} landed{}. The log of that is {}; jailbox undo takes it back.",
                    policy::formatCount(unasked_->landed().size(), "change"), place_,
                    unasked_->session()));
  }

  const std::string place_;
  Desk desk_;
  std::optional<Unasked> unasked_;
};

// NOLINTNEXTLINE(bugprone-exception-escape): the copy must die rather than unwind into its caller.
[[noreturn]] void accompany(int socket, const StageFolder& claimed, Companion::Duty duty) noexcept {
  using enum Companion::Duty;
  try {
    // Keys are meant for the command. Should the run die at the question, this ends it.
    maskSignals(SIG_BLOCK, {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP, SIGTTOU});
    ipc::check(prctl(PR_SET_PDEATHSIG, SIGTERM), "prctl");
    // The run's descriptors hold its claim on the stage, and keep its helpers alive.
    keepOnly({socket});
    if (duty == StandsIn && !hear<Word>(kSocket)) _exit(EXIT_SUCCESS);
    if (duty == Reports && isDismissedWithin(kShortRun)) _exit(EXIT_SUCCESS);
    const StageFolder stage = StageFolder::find(claimed.project(), claimed.name());
    if (duty == StandsIn) {
      Accompaniment(stage, /*lands=*/false).standIn();
    } else {
      Accompaniment(stage, duty == LandsAndReports).run();
    }
    _exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    showWarning(fmt::format("cannot review the stage {}: {}", claimed.name(), error.what()));
    _exit(EXIT_FAILURE);
  }
}

}  // namespace

Companion::Companion(const StageFolder& stage, Duty duty) {
  auto [ours, theirs] = ipc::makeSocketPair();
  const pid_t copy = forkWithLine();
  if (copy == 0) accompany(theirs.get(), stage, duty);
  theirs = {};
  socket_ = std::move(ours);
  process_ = ipc::Fd(static_cast<int>(ipc::check(syscall(SYS_pidfd_open, copy, 0), "pidfd_open")));
  if (duty == Duty::LandsAndReports && !hear<Word>(socket_.get())) {
    throw std::runtime_error("--standard could not start");
  }
}

Companion::Companion(const LiveStage& stage, Duty duty) : Companion(stage.folder(), duty) {
  if (duty == Duty::Reports) stage_ = &stage;
}

Companion::~Companion() {
  socket_ = {};
  siginfo_t end{};
  waitid(P_PIDFD, process_.get(), &end, WEXITED);
}

policy::Counts Companion::finish(bool completed) {
  if (stage_ != nullptr && stage_->isStillEmpty()) {
    socket_ = {};
    return {};
  }
  tell(socket_.get(), completed ? kCompleted : kAborted);
  const Tally tally = hear<Tally>(socket_.get()).value_or(Tally());
  if (stage_ != nullptr && !tally.hasNews) stage_->noteEmpty();
  return tally.counts;
}

void Companion::report() {
  if (!socket_) return;
  // The question is the whole job's: Ctrl-Z must stop this process too, and a signal end it.
  maskSignals(SIG_UNBLOCK, {SIGTSTP, SIGTERM, SIGHUP});
  tell(socket_.get(), kReport);
  hear<Word>(socket_.get());
}

void Companion::reportLanded() {
  if (!socket_) return;
  tell(socket_.get(), kLanded);
  hear<Word>(socket_.get());
}

}  // namespace supervisor
