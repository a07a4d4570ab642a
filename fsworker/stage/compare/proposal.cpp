#include "fsworker/stage/compare/proposal.h"

#include <sys/stat.h>

#include <algorithm>

#include "fsworker/stage/compare/merge.h"
#include "policy/lines.h"
#include "policy/text.h"

namespace fsworker {
namespace {

// Of the agent's mode, only the nine permissions land. The owner can always read what has landed
// and fill a new folder, or there would be no undoing it.
mode_t modeToLand(const Sides& sides) {
  const auto& [base, stage, project] = sides;
  const mode_t own = stage.mode & (S_IFMT | ACCESSPERMS);
  if (stage.isFolder()) return own | S_IRWXU;
  if (!stage.isFile()) return own;
  if (!project.isFile()) return own | S_IRUSR;
  const mode_t changed = base.isFile() ? (base.mode ^ stage.mode) & ACCESSPERMS : 0;
  return (project.mode & ~(changed | S_ISUID | S_ISGID)) | (own & changed) | S_IRUSR;
}

bool areTextFiles(const Sides& sides) {
  const auto isTextFile = [](const Version& it) { return it.isFile() && it.isText; };
  return isTextFile(sides.base) && isTextFile(sides.stage) && isTextFile(sides.project);
}

std::string describeClash(const Sides& sides) {
  if (!sides.project.exists()) return "you have deleted it";
  if (!sides.stage.exists()) return "you have changed it, and the agent deletes it";
  return "you have changed it too, and it cannot be merged";
}

// Half of the first is left at the start or the end of the second.
bool isEditOf(std::string_view line, std::string_view other) {
  const auto start = std::ranges::mismatch(line, other).in1 - line.begin();
  const auto end =
      std::mismatch(line.rbegin(), line.rend(), other.rbegin(), other.rend()).first - line.rbegin();
  return 2 * static_cast<size_t>(start + end) >= line.size();
}

// Whether `now` holds some line of `lines` that `earlier` lacks, as it was or edited.
bool keepsAny(std::string_view lines, std::string_view earlier, std::string_view now) {
  // A bound on the time. What lies beyond it counts as gone, which costs a question at worst.
  size_t effort = 1'000'000;
  while (!lines.empty() && effort > 0) {
    const std::string_view line = policy::trim(policy::takeLine(lines));
    effort -= std::min(effort, earlier.size() / 64);
    if (policy::findText(earlier, line) != policy::kNowhere) continue;
    for (std::string_view rest = now; !rest.empty() && effort > 0; --effort) {
      if (isEditOf(line, policy::trim(policy::takeLine(rest)))) return true;
    }
  }
  return false;
}

}  // namespace

Proposal::Proposal(const Sides& sides, bool baseIsLost) : after(sides.stage) {
  const auto& [base, stage, project] = sides;
  // To replace something by another type takes two steps, and a crash may have come between them.
  const bool isVacated = !project.exists() && stage.type() != base.type();
  const bool agreed =
      project.hasContentOf(stage) || (!baseIsLost && (project.hasContentOf(base) || isVacated));
  after.mode = modeToLand(sides);
  if (!agreed && !baseIsLost && areTextFiles(sides)) {
    merge(sides);
    return;
  }
  if (!agreed && !baseIsLost && stage.hasContentOf(base) && project.type() == stage.type() &&
      !project.isLarge()) {
    const mode_t mode = after.mode;
    (after = project).mode = mode;
    merged = true;
  } else if (!agreed) {
    conflict = describeClash(sides);
    clashesWhole = true;
  }
  if (!project.isText || !after.isText || project.bytes == after.bytes) return;
  edits = clashesWhole ? std::vector<LineChange>{{{0, project.size}, {0, after.size}}}
                       : findLineChanges(project.bytes, after.bytes);
  conflicts.assign(edits.size(), clashesWhole);
}

void Proposal::merge(const Sides& sides) {
  const Merge both(sides.base.bytes, sides.stage.bytes, sides.project.bytes);
  after = Version::holding(after.mode, both.result(&edits));
  if (after.isLarge()) {
    *this = Proposal(sides, true);
    return;
  }
  for (const Region& region : both.regions) {
    if (region.kind == Region::Kind::Shared) continue;
    conflicts.push_back(region.kind == Region::Kind::Conflict);
  }
  merged = !both.hasConflict();
  if (!merged) conflict = "you have changed the same lines";
}

bool changesNothing(const Version& project, const Version& after) {
  return project.hasContentOf(after) &&
         (!after.isFile() || ((project.mode ^ after.mode) & ACCESSPERMS) == 0);
}

Version advanceBase(const Sides& sides, const std::vector<bool>& edits, bool withMode) {
  const Merge both(sides.base.bytes, sides.stage.bytes, sides.project.bytes);
  return Version::holding((withMode ? sides.stage : sides.base).mode, both.advancedBase(edits));
}

bool takesBack(const Sides& sides, const Version& earlier) {
  const auto& [base, stage, project] = sides;
  if (base.hasContentOf(earlier) || base.hasContentOf(stage)) return false;
  if (stage.hasContentOf(earlier) || !stage.exists()) return true;
  if (!areTextFiles({base, stage, earlier})) return false;
  const Merge both(base.bytes, stage.bytes, earlier.bytes);
  return std::ranges::any_of(both.regions, [&](const Region& region) {
    if (region.kind != Region::Kind::Conflict) return region.kind == Region::Kind::Shared;
    const std::string_view old = linesOf(earlier.bytes, region.theirs);
    const std::string_view now = linesOf(both.ours, region.ours);
    return policy::findText(now, old) != policy::kNowhere &&
           !keepsAny(linesOf(both.base, region.base), old, now);
  });
}

}  // namespace fsworker
