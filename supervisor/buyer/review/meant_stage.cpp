#include "supervisor/buyer/review/meant_stage.h"

#include <fmt/core.h>

#include <algorithm>

#include "policy/units.h"
#include "supervisor/changes/stage/open_stage.h"
#include "supervisor/helpers/launcher.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

std::runtime_error noStageHere() {
  std::string text =
      fmt::format("{} has no stage; jailbox run --write makes one", fs::current_path().native());
  for (const StageFolder& stage : StageFolder::all()) {
    if (std::error_code unreadable; is_directory(stage.project(), unreadable)) continue;
    text +=
        fmt::format("\n  the stage {} belongs to {}, which has moved or vanished; put that back",
                    stage.name(), stage.project().native());
  }
  return std::runtime_error(text);
}

}  // namespace

std::optional<StageFolder> findMeantStage(const Arguments& arguments) {
  const std::vector<StageFolder> stages = StageFolder::around(fs::current_path());
  if (arguments.has("stage")) {
    if (stages.empty()) throw noStageHere();
    return StageFolder::find(stages.front().project(), arguments.value("stage"));
  }
  if (stages.size() < 2) return stages.empty() ? std::nullopt : std::optional(stages.front());
  std::vector<StageFolder> changed;
  std::string list;
  for (const StageFolder& stage : stages) {
    const size_t count = countWaiting(stage);
    if (count == 0) continue;
    changed.push_back(stage);
    list += fmt::format("\n  {}  ({})", stage.name(), policy::formatCount(count, "change"));
  }
  if (changed.size() > 1) {
    throw std::runtime_error("several stages have changes; name one with --stage" + list);
  }
  return changed.empty() ? std::ranges::max(stages, {}, &StageFolder::lastUse) : changed.front();
}

StageFolder meantStage(const Arguments& arguments) {
  if (std::optional<StageFolder> stage = findMeantStage(arguments)) return *stage;
  throw noStageHere();
}

StageFolder meantStageToApply(const Arguments& arguments) {
  const std::vector<StageFolder> stages = StageFolder::around(fs::current_path());
  if (!stages.empty()) presentCharter({.landing = {stages.front().project()}});
  return meantStage(arguments);
}

void requireChangesIn(const std::vector<policy::RelativePath>& places, const Overview& overview,
                      std::string_view owner) {
  for (const policy::RelativePath& place : places) {
    if (place.isRoot() || !overview.listed({place}).empty()) continue;
    const auto stray = std::ranges::find(overview.strays, place.text(), &Overview::Aside::path);
    throw std::runtime_error(
        stray != overview.strays.end()
            ? fmt::format("{} never lands: {}", stray->path, stray->why)
            : fmt::format("{} has no change at {}; jailbox diff --stat lists its changes", owner,
                          place.text()));
  }
}

}  // namespace supervisor
