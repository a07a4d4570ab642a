// No file tells what its other names are, only how many. So those in the agent's view are counted.
// That cannot work for what package managers and stages link from outside, which is let through.
#include "fsworker/reader/hard_links.h"

#include <algorithm>
#include <ctime>
#include <map>
#include <mutex>

#include "fsworker/paths/dependencies.h"
#include "fsworker/paths/files.h"
#include "fsworker/paths/folder_records.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/paths/tree.h"

namespace fsworker {
namespace {

bool liesAmongDependencies(const policy::RelativePath& file) {
  const policy::RelativePath folder = file.parent();
  return std::ranges::any_of(folder.components(), isDependencyFolder);
}

using Inode = std::pair<dev_t, ino_t>;

// Under gVisor, a stat of each entry would take far longer.
std::map<std::string, Inode, std::less<>> inodesIn(const ipc::Fd& folder) {
  std::map<std::string, Inode, std::less<>> inodes;
  const ipc::Fd fresh = openFolder(folder);
  const dev_t device = statusOf(fresh).st_dev;
  forEachRecord(fresh, [&](const dirent64& it) { inodes[it.d_name] = {device, it.d_ino}; });
  return inodes;
}

/// The visible names of all files. Making or removing a name changes a file's ctime, so a count
/// holds until then.
class LinkCensus {
 public:
  bool accountsFor(const Workspace& workspace, const struct stat& file) {
    const std::lock_guard lock(mutex_);
    const Version version{file.st_dev, file.st_ino, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    if (const auto known = verdicts_.find(version); known != verdicts_.end()) return known->second;
    // The clock of the file system lags a little, and a folder can bring old files in.
    const bool isCounted = file.st_ctim.tv_sec < taken_ - 1 &&
                           std::ranges::binary_search(own_, Inode{file.st_dev, file.st_ino});
    if (!isCounted) take(workspace, /*withDependencies=*/false);
    if (!hasFoundAllOf(file) && !hasDependencies_) take(workspace, /*withDependencies=*/true);
    return verdicts_[version] = hasFoundAllOf(file);
  }

 private:
  using Version = std::tuple<dev_t, ino_t, time_t, long>;

  // A name among the dependencies will do, as when pnpm installs one of the project's own packages.
  bool hasFoundAllOf(const struct stat& file) const {
    const Inode inode{file.st_dev, file.st_ino};
    const auto names =
        std::ranges::upper_bound(own_, inode) - std::ranges::lower_bound(own_, inode);
    return static_cast<nlink_t>(names) >= file.st_nlink ||
           std::ranges::binary_search(dependencies_, inode);
  }

  void take(const Workspace& workspace, bool withDependencies) {
    const time_t begun = time(nullptr);
    std::vector<Inode> own;
    std::vector<Inode> dependencies;
    // For each folder that the walk is in, by depth: its path and its inodes.
    std::vector<std::pair<std::string, decltype(inodesIn(workspace.root))>> listed;
    Tree tree(workspace, resolveToRead(workspace, "."));
    while (const std::optional<Tree::Item> item = tree.next()) {
      const Entry& entry = item->entry;
      if (!entry.visible()) continue;
      if (entry.isFolder() && (withDependencies || !isDependencyFolder(entry.path.name()))) {
        tree.enter(*item);
      }
      if (entry.type != ipc::NodeType::FILE) continue;
      listed.resize(std::ranges::count(entry.path.text(), '/') + 1);
      auto& [folder, inodes] = listed.back();
      const policy::RelativePath parent = entry.path.parent();
      if (inodes.empty() || folder != parent.text()) {
        folder = parent.text();
        inodes = inodesIn(*item->folder);
      }
      const auto found = inodes.find(entry.path.name());
      if (found == inodes.end()) continue;
      (liesAmongDependencies(entry.path) ? dependencies : own).push_back(found->second);
    }
    std::ranges::sort(own);
    std::ranges::sort(dependencies);
    own_ = std::move(own);
    dependencies_ = std::move(dependencies);
    hasDependencies_ = withDependencies;
    taken_ = begun;
    verdicts_.clear();
  }

  std::mutex mutex_;
  /// One for each name, sorted.
  std::vector<Inode> own_;
  std::vector<Inode> dependencies_;
  bool hasDependencies_ = false;
  time_t taken_ = 0;
  std::map<Version, bool> verdicts_;
};

}  // namespace

std::optional<policy::Refusal> checkHardLinks(const Workspace& workspace,
                                              const policy::RelativePath& file) {
  static LinkCensus census;
  if (liesAmongDependencies(file) || workspace.access.allows(file)) return std::nullopt;
  const std::optional<struct stat> status =
      statusAt(*LocalSource(workspace.root).folderOf(file), std::string(file.name()));
  if (!status || !S_ISREG(status->st_mode)) return changedMeanwhile(file.text());
  if (status->st_nlink == 1 || isWorthLinking(*status)) return std::nullopt;
  if (census.accountsFor(workspace, *status)) return std::nullopt;
  return policy::Refusal{
      Reason::Withheld,
      fmt::format("Access blocked: {0} is a hard link to a file that is hidden or outside the "
                  "project. The buyer can put a copy in its place, or give --allow {0}",
                  file.text()),
      "a hard link to a hidden or outside file"};
}

}  // namespace fsworker
