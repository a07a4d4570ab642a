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

/// Lines at which the agent's change meets one of the buyer's.
class Overlap {
 public:
  Overlap(const Merge& both, const Region& region)
      : earlier_(linesOf(both.theirs, region.theirs)),
        buyers_(linesOf(both.base, region.base)),
        agents_(linesOf(both.ours, region.ours)) {}

  /// Whether some hunk of the buyer's is gone, and what it had replaced is back.
  bool takesBack() {
    return std::ranges::any_of(findLineChanges(earlier_, buyers_), [this](const LineChange& hunk) {
      return effort_ <= 0 ||
             (agentHas(linesOf(earlier_, hunk.before)) && !keepsAny(linesOf(buyers_, hunk.after)));
    });
  }

 private:
  bool holds(std::string_view text, std::string_view part) {
    effort_ -= std::ssize(text) / 64;
    return policy::findText(text, part) != policy::kNowhere;
  }

  bool agentHas(std::string_view lines) {
    return agents_.starts_with(lines) || holds(agents_, '\n' + std::string(lines));
  }

  // As it was or edited. An earlier line may look much like it, but is no edit of it.
  bool keepsAny(std::string_view lines) {
    if (!lines.empty() && agentHas(lines)) return true;
    while (!lines.empty() && effort_ > 0) {
      const std::string_view line = policy::trim(policy::takeLine(lines));
      if (holds(earlier_, line)) continue;
      for (std::string_view rest = agents_; !rest.empty() && effort_ > 0; --effort_) {
        const std::string_view other = policy::trim(policy::takeLine(rest));
        if (isEditOf(line, other) && !holds(earlier_, other)) return true;
      }
    }
    return false;
  }

  std::string_view earlier_;
  std::string_view buyers_;
  std::string_view agents_;
  // A bound on the time. What lies beyond it counts as gone, which costs a question at worst.
  int64_t effort_ = 1'000'000;
};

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
    return Overlap(both, region).takesBack();
  });
}

}  // namespace fsworker
