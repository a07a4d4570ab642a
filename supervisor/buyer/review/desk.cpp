#include "supervisor/buyer/review/desk.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "policy/confine/profiles.h"
#include "policy/text.h"
#include "policy/units.h"
#include "supervisor/buyer/review/interview.h"
#include "supervisor/buyer/review/meant_stage.h"
#include "supervisor/buyer/typed.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

using policy::formatCount;
using policy::Rights;

void say(std::string_view line) {
  ipc::writeAll(STDOUT_FILENO, policy::escapeForTerminal(line) + '\n', "cannot print");
}

bool lands(Desk::Power power) {
  return power == Desk::Power::Land || power == Desk::Power::LandOrDiscard;
}

// A review may take long, and must not keep a run from an idle stage meanwhile.
bool needsMount(Desk::Power power, const StageFolder& stage) {
  return power == Desk::Power::Discard || (power == Desk::Power::LandOrDiscard && stage.isLive());
}

}  // namespace

Desk::Desk(StageFolder stage, Power power, const std::vector<std::string>& paths)
    : stage_(stage, lands(power) ? Commits::Land : Commits::Review,
             needsMount(power, stage) ? stage.openMount() : ipc::Fd()),
      reachesMount_(needsMount(power, stage)),
      places_(locate(paths, stage_.project())),
      turn_(stage) {
  // With the lock that openMount() has taken.
  stage_.folder() = stage;
  std::vector<policy::PathGrant> grants;
  if (lands(power)) grants = applier_.emplace(loop_, stage_).grants();
  grants.push_back(
      power == Power::Look
          ? policy::PathGrant{stage.path(), Rights::Read}
          : policy::PathGrant{stage.path().parent_path().parent_path(), Rights::Write});
  const policy::Confined confined = confineForGood(policy::reviewProfile(grants));
  if (applier_) applier_->awaitReady(confined);
}

const Overview& Desk::look() {
  if (applier_) {
    turn_.take();
    applier_->settleEarlier();
  }
  return stage_.look({places_});
}

bool Desk::isWhole() const {
  return std::ranges::count(places_, policy::RelativePath()) > 0;
}

bool Desk::hasWork() {
  requireChangesIn(places_, stage_.overview(), "the stage " + stage_.folder().name());
  return stage_.overview().count() > 0;
}

std::vector<Heading> Desk::summary(SummaryShape shape) {
  return summarise("Stage " + stage_.folder().name(), stage_.overview(), places_, shape);
}

void Desk::printSummary(int output, size_t maxRows) {
  const Screen screen(output);
  const std::vector<Heading> lines = summary({screen.size().columns, screen.isTerminal(), maxRows});
  ipc::writeAll(output, render(lines, screen.palette()), "cannot print");
}

int Desk::review() {
  look();
  turn_.end();
  if (hasWork()) return askAndAct();
  printSummary(STDOUT_FILENO);
  return kSuccess;
}

int Desk::askAndAct() {
  const Overview& overview = stage_.overview();
  std::optional<Dialogue> dialogue(std::in_place, loop_);
  const Intent intent = askIntent(*dialogue, summary({dialogue->columns(), true}), overview);
  std::optional<Choices> choices;
  if (intent == Intent::Apply) choices = chooseByPath(overview, places_);
  if (intent == Intent::Review) {
    Walkthrough walkthrough(overview, overview.listed(places_), [&](size_t index) {
      std::optional<Text> text = stage_.read(index);
      if (!text)
        dialogue->warn(nameOf(overview.differences[index]) + " has just changed, and waits");
      return text;
    });
    choices = interview(*dialogue, overview, walkthrough);
    if (choices && choices->taken.empty() && !overview.listed().empty()) choices.reset();
    stage_.noteShown(walkthrough.shown());
  }
  dialogue.reset();
  if (choices) return land(std::move(*choices));
  if (intent == Intent::Discard) {
    remove();
  } else {
    say(fmt::format("All stays in the stage; jailbox review{} or jailbox web comes back to it.",
                    stageOptionFor(stage_.folder())));
  }
  return kSuccess;
}

int Desk::apply(bool asks) {
  const Overview& overview = look();
  const Choices choices = chooseByPath(overview, places_);
  const bool hasAny = hasWork();
  printSummary(STDOUT_FILENO);
  const Applied planned = rehearse(stage_, choices, bringsCommits(choices));
  if (asks && hasAny && (!planned.landed.empty() || !planned.sentences.empty())) {
    turn_.end();
    for (const std::string& sentence : planned.sentences) say(sentence);
    const bool withGit = bringsCommits(choices);
    const std::string work =
        countWork(withGit && !planned.commitsWait ? overview.commits.size() : 0,
                  planned.landed.size(), withGit ? overview.otherRefs : 0);
    if (!confirm(fmt::format("Apply {}?", work), "applied")) return kFailure;
  }
  return land(choices);
}

int Desk::rehearseApply() {
  const Choices choices = chooseByPath(look(), places_);
  hasWork();
  printSummary(STDOUT_FILENO);
  return report(rehearse(stage_, choices, bringsCommits(choices)), "Would apply");
}

// The last path that is applied by name brings the commits too.
bool Desk::bringsCommits(const Choices& choices) {
  return isWhole() || takesAll(stage_.overview(), choices.taken);
}

std::pair<Applied, std::string> Desk::carryOut(Choices choices, bool withCommits) {
  turn_.take();
  interruption_.hold();
  const std::string_view reason = choices.fromPage ? "applied from the web page" : "applied";
  Applied applied;
  try {
    applied =
        applier_->apply(std::move(choices), withCommits, [this] { return interruption_.came(); });
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format(
        "{}; run jailbox apply again to go on, or jailbox undo to go back", error.what()));
  }
  const std::string session = applier_->sessionId();
  applier_->close(reason);
  turn_.end();
  return {std::move(applied), session};
}

int Desk::land(Choices choices) {
  const bool withCommits = bringsCommits(choices);
  const auto [applied, session] = carryOut(std::move(choices), withCommits);
  const int status = report(applied, "Applied");
  if (!session.empty())
    say(fmt::format("The log of that is {}; jailbox undo takes it back.", session));
  return status;
}

int Desk::report(const Applied& applied, std::string_view verb) {
  const Overview& overview = stage_.overview();
  for (const std::string& warning : applied.warnings) showWarning(warning);
  for (const auto& [index, why] : applied.left) {
    showWarning(fmt::format("left {}: {}", nameOf(overview.differences[index]), why));
  }
  const auto isWhole = [&](size_t index) { return std::ranges::count(applied.inPart, index) == 0; };
  const size_t waiting = overview.listed().size() - std::ranges::count_if(applied.landed, isWhole);
  const std::string rest =
      waiting == 0 ? ""
                   : fmt::format("; {} in the stage, for jailbox review{}",
                                 waiting == 1 ? "1 waits" : fmt::format("{} wait", waiting),
                                 stageOptionFor(stage_.folder()));
  if (!overview.listed().empty()) {
    say(fmt::format("{} {}{}.", verb, formatCount(applied.landed.size(), "change"), rest));
  }
  for (const std::string& sentence : applied.sentences) say(sentence);
  return applied.left.empty() && !applied.commitsWait ? kSuccess : kFailure;
}

int Desk::discard(bool asks) {
  const Overview& overview = look();
  const auto isStray = [&](const policy::RelativePath& place) {
    return std::ranges::count(overview.strays, place.text(), &Overview::Aside::path) > 0;
  };
  if (!std::ranges::all_of(places_, isStray)) hasWork();
  requireRoomToRestore(overview, places_);
  printSummary(STDOUT_FILENO);
  const bool retires = isWhole() && !stage_.folder().isLive();
  const std::string question =
      retires ? fmt::format("Discard the stage {}, with all that is in it?", stage_.folder().name())
              : fmt::format("Discard {}?", formatCount(overview.listed(places_).size(), "change"));
  if (asks && !confirm(question, "discarded")) return kFailure;
  remove();
  return kSuccess;
}

void Desk::remove() {
  for (const std::string& sentence : removeAt(places_)) say(sentence);
}

std::vector<std::string> Desk::removeAt(const std::vector<policy::RelativePath>& places) {
  const bool isAll = std::ranges::count(places, policy::RelativePath()) > 0;
  StageFolder& folder = stage_.folder();
  turn_.take();
  interruption_.hold();
  std::vector<std::string> sentences;
  std::filesystem::path kept;
  if (isAll && !(reachesMount_ && folder.isLive())) {
    folder.retire();
    kept = folder.upper();
  } else {
    const std::vector<std::string> paths = pathsToDiscard(stage_.overview(), places);
    if (paths.empty()) return {"There is nothing to discard."};
    kept = stage_.discard(paths);
    if (isAll) {
      sentences.emplace_back("The stage is in use, so its commits and ignored files stay.");
    }
  }
  sentences.push_back(
      fmt::format("Discarded. Until jailbox prune, the agent's files are in {}", kept.native()));
  return sentences;
}

std::string stageOptionFor(const StageFolder& stage) {
  return stage.name() == StageFolder::kDefaultName ? "" : " --stage " + stage.name();
}

}  // namespace supervisor
