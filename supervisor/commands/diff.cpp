#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <system_error>

#include "policy/confine/profiles.h"
#include "supervisor/buyer/client.h"
#include "supervisor/buyer/review/meant_stage.h"
#include "supervisor/buyer/review/patch_printer.h"
#include "supervisor/buyer/review/summary.h"
#include "supervisor/buyer/typed.h"
#include "supervisor/changes/stage/open_stage.h"
#include "supervisor/changes/undo/net_change.h"
#include "supervisor/commands/commands.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/record/stored.h"
#include "supervisor/settings/diagnostics.h"
#include "supervisor/settings/settings.h"

namespace supervisor {
namespace {

using Places = std::vector<policy::RelativePath>;

void printStat(std::string_view title, const Overview& overview, const Places& places) {
  const Screen screen(STDOUT_FILENO);
  const auto lines =
      summarise(title, overview, places, {screen.size().columns, screen.isTerminal()});
  ipc::writeAll(STDOUT_FILENO, render(lines, screen.palette()), "cannot print");
}

// What a patch cannot say.
void warnOf(const Difference& difference) {
  std::vector<std::string> warnings = warningsOn(difference);
  if (difference.unseen) warnings.pop_back();
  if (difference.changesMode() && ((difference.before.mode ^ difference.after.mode) & 0666) != 0) {
    warnings.push_back(
        fmt::format("mode {:o} -> {:o}", difference.before.mode, difference.after.mode));
  }
  for (const std::string& warning : warnings) showWarning(nameOf(difference) + ": " + warning);
}

// In an order that `git apply` takes: names are freed before they are used.
void printPatches(OpenStage& stage, const Places& places, PatchPrinter& printer) {
  const std::vector<Difference>& all = stage.overview().differences;
  std::vector<size_t> order = stage.overview().listed(places);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(all[i].after.exists(), i); });
  std::vector<size_t> shown;
  try {
    for (const size_t index : order) {
      const std::optional<Text> text = stage.read(index);
      if (!text) showWarning(nameOf(all[index]) + " has just changed, and is left out");
      if (!text) continue;
      printer.add(all[index], text->patch(all[index]));
      shown.push_back(index);
      warnOf(all[index]);
    }
  } catch (const std::system_error&) {
    stage.noteShown(shown, places);
    throw;
  }
  stage.noteShown(shown, places);
}

bool hasChangedIn(const Project& project) {
  return std::ranges::any_of(ipc::listSessions(), [&](const ipc::StoredSession& session) {
    return session.record.project == project.root && hasChanged(session);
  });
}

// False if the buyer must mean a session instead.
bool showStage(const Arguments& arguments) {
  const std::optional<StageFolder> folder = findMeantStage(arguments);
  if (!folder) return false;
  OpenStage stage(*folder, Commits::Review);
  const Places places = locate(arguments.operands, stage.project());
  const bool stat = arguments.has("stat");
  const Overview& overview = stage.look({places, stat});
  if (overview.count() == 0 && !arguments.has("stage") && hasChangedIn(stage.project()))
    return false;
  confineForGood(policy::undoProfile({}));

  requireChangesIn(places, overview, "the stage " + folder->name());
  PatchPrinter printer(arguments.has("json"), !stat, "stage", folder->name());
  if (!stat) {
    printPatches(stage, places, printer);
    if (overview.listed().empty() && overview.count() > 0) {
      showWarning(fmt::format("no file differs, but git in the stage has {}; see --stat",
                              countWork(overview.commits.size(), 0, overview.otherRefs)));
    }
  } else if (arguments.has("json")) {
    for (const size_t index : overview.listed(places)) printer.add(overview.differences[index], "");
  } else {
    printStat("Stage " + folder->name(), overview, places);
  }
  printer.finish();
  return true;
}

Difference differenceOf(const NetChange& net) {
  return {.from = net.from, .path = net.path, .before = net.before.state, .after = net.after.state};
}

// Also fills in the sizes and the counts.
std::string patchOf(const NetChange& net, Difference& difference, History& history,
                    OwnWorker& worker) {
  ipc::Draft<ipc::Change> change;
  change->setFrom(ipc::bytes(net.from.text()));
  change->setPath(ipc::bytes(net.path.text()));
  history.copy(net.before, change->initBefore());
  history.copy(net.after, change->initAfter());
  const auto sizeOf = [](auto node) { return node.getBytes().size() + node.getStoredSize(); };
  difference.oldSize = sizeOf(change->getBefore());
  difference.newSize = sizeOf(change->getAfter());
  std::string patch = worker.patch(*change);
  countLines(patch, difference);
  return patch;
}

// Whether the step that an `undo` died in was taken back, only the disk can tell.
void catchUp(History& history, OwnWorker& worker) {
  for (const ReversalRecord& open : history.interrupted()) {
    const Step& step = history.steps().at(open.step);
    const policy::RelativePath path = step.from.value_or(step.item->spot).path();
    if (worker.examine(path).state.matches(step.before.state)) history.markUndone(step.id);
  }
}

void warnOfBuyersEdits(const History& history) {
  std::map<const Item*, const Step*> latest;
  std::set<const Item*> named;
  for (const auto& [id, step] : history.steps()) {
    if (step.undone || step.from) continue;
    const Step* previous = std::exchange(latest[step.item], &step);
    if (previous == nullptr || previous->after.state.hash == step.before.state.hash) continue;
    if (!named.insert(step.item).second) continue;
    showWarning(fmt::format("{} was also changed outside the session; the patch includes that",
                            step.item->path().text()));
  }
}

void showSession(const Arguments& arguments) {
  const ipc::StoredSession session = sessionWithChanges(arguments);
  const ipc::Fd folder = openUndoData(session);
  const Project project = Project::open(session.record.project);
  const Places places = locate(arguments.operands, project);
  OwnWorker worker(project, loadEnclosure(arguments));
  confineForGood(
      policy::undoProfile(worker.child().withGrants({{session.folder, policy::Rights::Read}})));

  History history(folder.get(), worker);
  catchUp(history, worker);
  warnOfBuyersEdits(history);
  const std::vector<NetChange> changes = netChanges(history, worker);
  Overview overview;
  std::ranges::transform(changes, std::back_inserter(overview.differences), differenceOf);
  requireChangesIn(places, overview, "session " + session.record.id);
  std::vector<size_t> order = overview.listed(places);
  std::ranges::sort(order);
  PatchPrinter printer(arguments.has("json"), !arguments.has("stat"), "session", session.record.id);
  for (const size_t index : order) {
    Difference& difference = overview.differences[index];
    const std::string patch = patchOf(changes[index], difference, history, worker);
    printer.add(difference, patch);
  }
  printer.finish();
  if (arguments.has("stat") && !arguments.has("json")) {
    printStat("Session " + session.record.id, overview, places);
  }
}

int run(const Arguments& arguments) try {
  if (arguments.has("session") && arguments.has("stage")) {
    throw UsageError("give --stage or --session, not both");
  }
  if (arguments.has("session") || !showStage(arguments)) showSession(arguments);
  return kSuccess;
} catch (const std::system_error& error) {
  // A pager or `head` has seen enough.
  if (error.code().value() == EPIPE) return kSuccess;
  throw;
}

}  // namespace

Command diffCommand() {
  return {"diff",
          "[PATH...]",
          "Print what waits in a stage, or what a session changed, as a patch",
          {
              {"stat", "", "Print a line for each file instead"},
              kStageOption,
              kSessionOption,
              runtimeOption(),
              {"json", "", "Print each file's status and patch as JSON"},
          },
          run};
}

}  // namespace supervisor
