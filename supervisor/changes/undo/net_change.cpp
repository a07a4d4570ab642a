#include "supervisor/changes/undo/net_change.h"

#include <algorithm>
#include <set>

namespace supervisor {
namespace {

using policy::RelativePath;

// Git knows no folders.
Version asGitSeesIt(const Version& version) {
  return version.state.isFolder() ? Version{} : version;
}

bool changesNothing(const NetChange& change) {
  const NodeState& before = change.before.state;
  const NodeState& after = change.after.state;
  return change.from == change.path && before.hash == after.hash &&
         ((before.mode ^ after.mode) & S_IXUSR) == 0;
}

std::set<RelativePath> foldersOf(const History& history) {
  std::set<RelativePath> folders;
  for (const Item& item : history.items()) {
    folders.insert({item.origin.parent(), item.path().parent()});
  }
  return folders;
}

}  // namespace

std::vector<NetChange> netChanges(const History& history, OwnWorker& worker) {
  const std::set<RelativePath> folders = foldersOf(history);
  std::vector<NetChange> kept;
  std::map<RelativePath, Version> deleted;
  std::map<RelativePath, Version> added;
  for (const Item& item : history.items()) {
    if (!item.first && !item.present()) continue;
    Version untouched{{item.type}};
    // Git refuses to rename a link where a folder has either name, before or afterwards.
    bool mayRename = item.type != ipc::NodeType::LINK ||
                     !(folders.contains(item.origin) || folders.contains(item.path()));
    if (!mayRename && !item.first) {
      const OwnWorker::Found found = worker.examine(item.path());
      mayRename = found.target.empty();
      if (!mayRename) untouched = {.state = found.state, .target = found.target};
    }
    const Version before = asGitSeesIt(item.first.value_or(untouched));
    const Version after = item.present() ? asGitSeesIt(item.last.value_or(untouched)) : Version{};
    if (mayRename && before.state.exists() && before.state.type == after.state.type) {
      kept.push_back({item.origin, item.path(), before, after});
      continue;
    }
    if (before.state.exists()) deleted.emplace(item.origin, before);
    if (after.state.exists()) added.emplace(item.path(), after);
  }

  std::vector<NetChange> changes;
  for (const auto& [path, before] : deleted) {
    const auto again = added.find(path);
    if (again != added.end() && again->second.state.type == before.state.type) {
      kept.push_back({path, path, before, added.extract(again).mapped()});
    } else {
      changes.push_back({path, path, before, {}});
    }
  }
  std::erase_if(kept, changesNothing);
  std::ranges::sort(kept, {}, &NetChange::path);
  changes.insert(changes.end(), kept.begin(), kept.end());
  for (const auto& [path, after] : added) changes.push_back({path, path, {}, after});
  return changes;
}

}  // namespace supervisor
