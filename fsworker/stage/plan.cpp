#include "fsworker/stage/plan.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/vfs.h>

#include <algorithm>

#include "fsworker/paths/files.h"
#include "policy/units.h"

namespace fsworker {
namespace {

// Under an overlay, no folder above a linked one can be renamed. So the small node_modules in each
// package of a workspace is copied, and `git mv` still works on that package.
constexpr size_t kMaxCopiedEntries = 500;

size_t countEntries(const ipc::Fd& folder, size_t enough) {
  const std::vector<std::string> names = namesIn(folder);
  size_t count = names.size();
  for (const std::string& name : names) {
    if (count >= enough || typeAt(folder, name) != ipc::NodeType::FOLDER) continue;
    unhindered(
        [&] { return (count += countEntries(openFolder(folder, name), enough - count)) > 0; });
  }
  return count;
}

bool wantsLink(const Task& task) {
  return task.wanted == Record::Linked || task.wanted == Record::Mirrored;
}

struct Planner {
  void walk() {
    Survey::Findings found = survey.walk();
    std::ranges::move(found.nested, std::back_inserter(all.nested));
    std::ranges::move(found.complete, std::back_inserter(all.complete));
    std::vector<Task> proposals;
    for (Task& task : found.tasks) {
      if (task.wanted != Record::Large && !wantsLink(task) &&
          (start != nullptr || task.wanted != Record::Copied || !isLarge(task.status))) {
        all.tasks.push_back(std::move(task));
      } else if (start != nullptr && unhindered([&] { return hasPlaceFor(task); })) {
        proposals.push_back(std::move(task));
      }
    }
    if (proposals.empty()) return;
    decide(std::move(proposals));
    walk();
  }

  // Packages that the agent has installed are not mixed with the buyer's.
  bool hasPlaceFor(const Task& task) const {
    const RelativePath parent = task.path.parent();
    if (terms.manifest.of(parent).isFolder() && !layers.statusOf(parent)) return false;
    const auto own = statusBeneath(layers.upper(), task.path);
    return task.old.wasSeen() || !own || isWhiteout(*own);
  }

  void decide(std::vector<Task> proposals) {
    std::vector<std::string> paths;
    paths.reserve(proposals.size());
    for (const Task& task : proposals) paths.emplace_back(task.path.text());
    const Start::Verdict verdict = start->ask(paths, std::ranges::any_of(proposals, wantsLink));
    for (Task& task : proposals) {
      const bool isTracked = verdict.tracked.contains(std::string(task.path.text()));
      const bool mayLink =
          wantsLink(task) && !isTracked && verdict.canOverlay && start->bulk != nullptr;
      if (!mayLink || !unhindered([&] { return suitsLowerLayer(task); })) {
        const bool isFolder = task.wanted == Record::Mirrored;
        task.wanted = isFolder ? Record::Folder : isTracked ? Record::Copied : Record::Large;
        task.inPackages |= isFolder && !isTracked;
        if (isFolder) survey.enter(task.path, task.inPackages);
      }
      all.tasks.push_back(std::move(task));
    }
  }

  bool suitsLowerLayer(const Task& task) const {
    if (task.old.kind == task.wanted) return true;
    if (!layers.showsLower(task.path.parent())) return false;
    if (task.wanted == Record::Linked || task.path.parent().isRoot()) return true;
    const ipc::Fd folder = openBeneath(terms.project, task.path, O_RDONLY | O_DIRECTORY);
    return countEntries(folder, kMaxCopiedEntries) >= kMaxCopiedEntries;
  }

  const Layers& layers;
  const Survey::Terms& terms;
  const Start* start;
  Survey survey{terms};
  Survey::Findings all;
};

void markTrackedEnvFiles(std::vector<Task>& tasks, const Start& start) {
  std::vector<std::string> paths;
  for (const Task& task : tasks) {
    if (task.treatment == Treatment::Environment) paths.emplace_back(task.path.text());
  }
  if (paths.empty()) return;
  const Start::Verdict verdict = start.ask(paths, false);
  for (Task& task : tasks) {
    if (task.treatment != Treatment::Environment) continue;
    task.isTracked = verdict.tracked.contains(std::string(task.path.text()));
  }
}

// Only now is every hidden file known.
void leaveOutOtherNames(std::vector<Task>& tasks, const Sieve& sieve) {
  for (Task& task : tasks) {
    if (task.wanted == Record::None || task.wanted == Record::LeftOut) continue;
    if (task.treatment != Treatment::Source || !sieve.isOtherName(task.path, task.status)) continue;
    task.wanted = Record::LeftOut;
    task.reason = kOtherName;
  }
}

void requireRoom(const ipc::Fd& data, const std::vector<Task>& tasks) {
  uint64_t needed = 0;
  for (const Task& task : tasks) {
    if (task.wanted == Record::Folder) needed += Bases::roomFor(1);
    if (task.wanted == Record::Large && task.old.kind != Record::Large) {
      needed += task.status.st_blocks * S_BLKSIZE;
    }
    if (task.wanted != Record::Copied) continue;
    // The copy and its base, less the two that they replace.
    const uint64_t room = Bases::roomFor(task.status.st_size);
    needed += 2 * (room - std::min(room, Bases::roomFor(task.old.size)));
  }
  struct statfs disk {};
  ipc::check(fstatfs(data.get(), &disk), "cannot learn the free space");
  const uint64_t free = disk.f_bavail * disk.f_frsize;
  if (needed <= free || disk.f_blocks == 0) return;
  throw std::runtime_error(fmt::format("it needs {} more on a disk that has {} free",
                                       policy::formatSize(needed), policy::formatSize(free)));
}

}  // namespace

Survey::Findings planRefresh(const Layers& layers, const Survey::Terms& terms,
                             const std::vector<RelativePath>& paths, const Start* start) {
  terms.sieve.doubtFolders();
  Planner planner{layers, terms, start};
  for (const RelativePath& path : paths) planner.survey.add(path);
  planner.walk();
  std::ranges::sort(planner.all.tasks, {}, &Task::path);
  std::ranges::sort(planner.all.nested);
  leaveOutOtherNames(planner.all.tasks, terms.sieve);
  if (start != nullptr) markTrackedEnvFiles(planner.all.tasks, *start);
  requireRoom(layers.data(), planner.all.tasks);
  return std::move(planner.all);
}

}  // namespace fsworker
