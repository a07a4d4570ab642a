#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "policy/confine/profiles.h"
#include "policy/text.h"
#include "policy/units.h"
#include "supervisor/buyer/client.h"
#include "supervisor/buyer/typed.h"
#include "supervisor/changes/commits_undo.h"
#include "supervisor/changes/own_session.h"
#include "supervisor/changes/settle.h"
#include "supervisor/changes/undo/report.h"
#include "supervisor/changes/undo/reverser.h"
#include "supervisor/commands/commands.h"
#include "supervisor/helpers/crew.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/signals.h"
#include "supervisor/record/files.h"
#include "supervisor/record/stored.h"
#include "supervisor/settings/diagnostics.h"
#include "supervisor/settings/settings.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;
using policy::RelativePath;
using policy::State;

void print(int fd, std::string_view text) {
  ipc::writeAll(fd, text, "cannot print");
}

uint64_t parseLast(const Arguments& arguments) try {
  if (!arguments.has("last")) return 0;
  if (const uint64_t count = policy::parseCount(arguments.value("last"))) return count;
  throw std::invalid_argument("it must be 1 or more");
} catch (const std::invalid_argument& error) {
  throw UsageError(fmt::format("--last: {}", error.what()));
}

void requireAtRest(const ipc::StoredSession& session) {
  // The apply of a run with --standard lands nothing while the stage's turn is ours.
  const bool isApply = !session.record.stage.empty();
  if (!session.live || isApply || session.record.state == name(State::Paused)) return;
  throw std::runtime_error(fmt::format(
      "session {} is still running; end it, or run jailbox pause first", session.record.id));
}

void requireTouched(const History& history, const Wish& wish, const std::string& session) {
  for (const RelativePath& path : wish.paths) {
    if (path.isRoot() || touches(history, path)) continue;
    throw std::runtime_error(fmt::format(
        "session {} changed nothing at {}; jailbox diff shows what it did", session, path.text()));
  }
}

/// One run of the command. All that needs more than its confinement allows is in the constructor.
class Undo {
 public:
  Undo(const Arguments& arguments, ipc::StoredSession session)
      : arguments_(arguments),
        dryRun_(arguments.has("dry-run")),
        session_(std::move(session)),
        folder_(openUndoData(session_)),
        project_(Project::open(session_.record.project)),
        wish_{locate(arguments.operands, project_), parseLast(arguments)},
        worker_(project_, loadEnclosure(arguments)) {
    std::vector<policy::PathGrant> grants = {
        {session_.folder, dryRun_ ? policy::Rights::Read : policy::Rights::Write}};
    if (!dryRun_) {
      reopening_ = Reopening::of(session_.record, project_);
      // The lock first: a session that is resumed after this look can change nothing.
      lock_ = JournalLock::take(folder_.get());
      requireAtRest(ipc::chooseSession(id()));
      removeLeftovers(session_.folder);
      sessionRoot_ = prepareSessionRoot();
      grants.push_back({sessionRoot_, policy::Rights::Write});
      auditor_.emplace(project_);
      committer_.emplace(project_, buyersRules(true));
    }
    // A commit is not taken back in part.
    if (wish_.last == 0 && std::ranges::any_of(wish_.paths, &RelativePath::isRoot)) {
      commits_.emplace(project_, folder_.get(), dryRun_);
    }
    const policy::Confined confined =
        confineForGood(policy::undoProfile(worker_.child().withGrants(grants)));
    if (dryRun_) return;
    walls_ = worker_.child().walls();
    keepShared(walls_, confined);
    keepShared(walls_, auditor_->awaitReady());
    keepShared(walls_, committer_->awaitReady());
  }

  int run() {
    if (lock_) settleOpenIntents(*lock_, folder_.get(), *committer_);
    History history(folder_.get(), worker_);
    requireTouched(history, wish_, id());
    std::optional<Reverser> reverser;
    if (lock_)
      reverser.emplace(*lock_, folder_.get(), history, worker_, *committer_, reopening_.get())
          .settleInterrupted();

    Plan plan = makePlan(history, worker_, wish_);
    if (commits_) plan.branches = commits_->plan();
    const bool asks = !dryRun_ && plan.neededCount() > 0 && !arguments_.has("yes");
    if ((asks || !json()) && (plan.neededCount() > 0 || !plan.left.empty())) {
      print(json() ? STDERR_FILENO : STDOUT_FILENO,
            fmt::format("Session {} in {}\n{}", id(),
                        policy::escapeForTerminal(project_.root.native()), describePlan(plan)));
    }
    if (asks && !confirm(fmt::format("Undo {}?", countChanges(plan.neededCount())), "undone")) {
      return kFailure;
    }
    return report(dryRun_ ? plan : carryOut(reverser, plan));
  }

 private:
  const std::string& id() const { return session_.record.id; }
  bool json() const { return arguments_.has("json"); }

  Plan carryOut(std::optional<Reverser>& reverser, const Plan& plan) {
    interruption_.hold();
    const auto stopped = [this] { return interruption_.came(); };
    const auto reverse = [&](AuditTrail* log) {
      return reverser ? reverser->carryOut(plan, log, stopped) : Plan();
    };
    if (plan.neededCount() == 0) return reverse(nullptr);
    OwnSession own(loop_, *auditor_, sessionRoot_,
                   {.project = session_.record.project, .transport = "undo", .undoes = id()},
                   walls_);
    AuditTrail& log = own.audit();
    logId_ = own.folder().record().id;
    Plan outcome;
    try {
      outcome = reverse(&log);
      if (commits_ && !stopped()) moveBranchesBack(log, outcome);
    } catch (const std::exception& error) {
      showError(fmt::format("{}; run jailbox undo again to go on", error.what()));
      log.close(State::Aborted, "jailbox failed");
      throw std::runtime_error("the undo is not complete");
    }
    if (stopped()) {
      log.close(State::Aborted, "interrupted");
      throw std::runtime_error(fmt::format("interrupted after {}; run jailbox undo again to go on",
                                           countChanges(outcome.neededCount())));
    }
    log.close(State::Completed, actsForPage() ? "undone from the web page" : "undone");
    return outcome;
  }

  void moveBranchesBack(AuditTrail& log, Plan& outcome) {
    auto [moved, left] = commits_->carryOut(log);
    outcome.branches = std::move(moved);
    for (auto& [branch, why] : left) outcome.left.push_back({std::move(branch), std::move(why)});
  }

  int report(const Plan& outcome) const {
    const size_t count = outcome.neededCount();
    if (json()) {
      print(STDOUT_FILENO, planAsJson(outcome, id(), dryRun_, logId_));
    } else if (count > 0) {
      print(STDOUT_FILENO, dryRun_ ? fmt::format("Would undo {}.\n", countChanges(count))
                                   : fmt::format("Undid {}; the log of that is {}.\n",
                                                 countChanges(count), logId_));
    } else if (outcome.left.empty()) {
      print(STDOUT_FILENO, fmt::format("Session {} has nothing to undo.\n", id()));
    }
    if (!dryRun_) {
      for (const Left& left : outcome.left) showWarning("left " + describeLeft(left));
    }
    return outcome.left.empty() ? kSuccess : kFailure;
  }

  const Arguments& arguments_;
  const bool dryRun_;
  const ipc::StoredSession session_;
  const ipc::Fd folder_;
  const Project project_;
  const Wish wish_;
  ipc::Loop loop_;
  Interruption interruption_;
  OwnWorker worker_;
  /// Unset in a dry run, and if the session changed nothing.
  std::optional<JournalLock> lock_;
  std::unique_ptr<Reopening> reopening_;
  std::optional<CommitsUndo> commits_;
  std::optional<AuditorClient> auditor_;
  std::optional<CommitterClient> committer_;
  fs::path sessionRoot_;
  std::vector<std::string> walls_;
  std::string logId_;
};

int run(const Arguments& arguments) {
  ipc::StoredSession session = sessionWithChanges(arguments);
  if (!arguments.has("dry-run")) presentCharter({.landing = {session.record.project}});
  return Undo(arguments, std::move(session)).run();
}

}  // namespace

Command undoCommand() {
  return {"undo",
          "[PATH...]",
          "Take back a session's changes",
          {
              {"last", "N", "Only the newest N changes"},
              {"dry-run", "", "Show the plan, and change nothing"},
              {"yes", "", "Do not ask first"},
              kSessionOption,
              runtimeOption(),
              {"json", "", "Print the result as JSON"},
          },
          run};
}

}  // namespace supervisor
