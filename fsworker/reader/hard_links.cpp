// No file tells what its other names are, only how many. So those in the agent's view are counted.
// That cannot work for what package managers and stages link from outside, which is let through.
#include "fsworker/reader/hard_links.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "fsworker/paths/dependencies.h"
#include "fsworker/paths/files.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/paths/tree.h"

namespace fsworker {
namespace {

bool liesAmongDependencies(const policy::RelativePath& file) {
  const policy::RelativePath folder = file.parent();
  return std::ranges::any_of(folder.components(), isDependencyFolder);
}

/// The visible names of all files that have several. Making or removing a name changes a file's
/// ctime, so a count holds until then.
class LinkCensus {
 public:
  bool accountsFor(const Workspace& workspace, const struct stat& file) {
    const std::lock_guard lock(mutex_);
    if (!names_.contains(identityOf(file))) take(workspace, /*withDependencies=*/false);
    if (!hasFoundAllOf(file) && !hasDependencies_) take(workspace, /*withDependencies=*/true);
    return hasFoundAllOf(file);
  }

 private:
  using Identity = std::tuple<dev_t, ino_t, nlink_t, time_t, long>;

  struct Names {
    nlink_t visible = 0;
    /// As when pnpm installs one of the project's own packages.
    bool isDependency = false;
  };

  static Identity identityOf(const struct stat& file) {
    return {file.st_dev, file.st_ino, file.st_nlink, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
  }

  bool hasFoundAllOf(const struct stat& file) const {
    const auto found = names_.find(identityOf(file));
    return found != names_.end() &&
           (found->second.visible >= file.st_nlink || found->second.isDependency);
  }

  void take(const Workspace& workspace, bool withDependencies) {
    std::map<Identity, Names> found;
    Tree tree(workspace, resolveToRead(workspace, "."));
    while (const std::optional<Tree::Item> item = tree.next()) {
      const Entry& entry = item->entry;
      if (!entry.visible()) continue;
      if (entry.isFolder() && (withDependencies || !isDependencyFolder(entry.path.name()))) {
        tree.enter(*item);
      }
      if (entry.type != ipc::NodeType::FILE) continue;
      const std::optional<struct stat> status = statusAt(*item->folder, entry.name());
      if (!status || status->st_nlink == 1) continue;
      Names& names = found[identityOf(*status)];
      ++names.visible;
      names.isDependency |= liesAmongDependencies(entry.path);
    }
    names_ = std::move(found);
    hasDependencies_ = withDependencies;
  }

  std::mutex mutex_;
  std::map<Identity, Names> names_;
  bool hasDependencies_ = false;
};

}  // namespace

std::optional<policy::Refusal> checkHardLinks(const Workspace& workspace,
                                              const policy::RelativePath& file) {
  static LinkCensus census;
  if (liesAmongDependencies(file) || workspace.access.allows(file)) return std::nullopt;
  const std::optional<struct stat> status =
      statusAt(*LocalSource(workspace.root).folderOf(file), std::string(file.name()));
  if (!status || !S_ISREG(status->st_mode)) return changedMeanwhile(file.text());
  if (status->st_nlink == 1 || status->st_size >= kLargeFile) return std::nullopt;
  if (census.accountsFor(workspace, *status)) return std::nullopt;
  return policy::Refusal{
      Reason::Withheld,
      fmt::format("Access blocked: {0} is a hard link to a file that is hidden or outside the "
                  "project. The buyer can put a copy in its place, or give --allow {0}",
                  file.text()),
      "a hard link to a hidden or outside file"};
}

}  // namespace fsworker
