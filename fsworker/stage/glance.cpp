#include "fsworker/stage/glance.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "fsworker/paths/files.h"
#include "ipc/digest.h"

namespace fsworker {
namespace {

// These are large, or change without any commit. A branch may have such a name too.
constexpr std::string_view kNoState[] = {"bare", "beside", "blanks",  "index",
                                         "lfs",  "logs",   "objects", "twins"};

// Beyond this, git is quicker.
constexpr size_t kMaxState = size_t{1} << 20;
constexpr size_t kCostOfEntry = 512;

class GitState {
 public:
  /// Returns false if there is too much of it.
  bool add(const ipc::Fd& top, const RelativePath& path, bool inRefs = false) {
    const struct stat status = statusOf(openBeneath(top, path, O_PATH));
    const bool isFolder = S_ISDIR(status.st_mode);
    cost_ += kCostOfEntry + (isFolder ? 0 : status.st_size);
    if (cost_ > kMaxState || !isWithinReach(path)) return false;
    const std::string bytes = isFolder ? "" : Opened::beneath(top, path).bytes.read();
    text_ += fmt::format("{}{}{:o} {} {}", path.text(), '\0', status.st_mode, bytes.size(), bytes);
    if (!isFolder) return true;
    const std::vector<std::string> names = namesIn(openBeneath(top, path, O_RDONLY | O_DIRECTORY));
    return std::ranges::all_of(names, [&](const std::string& name) {
      if (inRefs || std::ranges::count(kNoState, name) == 0) {
        return add(top, path / name, inRefs || name == "refs");
      }
      text_ += name + '\0';
      return true;
    });
  }

  std::string hash() const { return ipc::sha256Hex(text_); }

 private:
  std::string text_;
  size_t cost_ = 0;
};

// Nothing if there is any other difference.
std::optional<std::set<RelativePath>> gitFoldersIn(const Stage& stage, const ipc::Fd& project,
                                                   const ipc::ThreadTeam& team) {
  std::vector<Manifest::Item> folders =
      stage.manifest().allThat([](const Record& it) { return it.kind == Record::Folder; });
  folders.emplace(folders.begin());
  std::set<RelativePath> found;
  std::mutex mutex;
  std::atomic<bool> differs = false;
  std::atomic<size_t> next = 0;
  const auto enters = [&](const RelativePath& folder) {
    return !differs && stage.manifest().of(folder).kind != Record::Folder;
  };
  const auto visit = [&](const Difference& it) {
    const std::lock_guard lock(mutex);
    if (it.path.name() == ".git" && statusBeneath(project, it.path)) {
      found.insert(it.path);
    } else {
      differs = true;
    }
  };
  team.runOnAll([&] {
    for (size_t i = 0; !differs && (i = next++) < folders.size();) {
      stage.forEachDifference(enters, visit, folders[i].first);
    }
  });
  return differs ? std::nullopt : std::optional(std::move(found));
}

}  // namespace

std::string markIfUnchanged(const Stage& stage, const ipc::Fd& project, const ipc::Fd& gitFolder,
                            const ipc::ThreadTeam& team) {
  GitState state;
  const bool isKnown = unhindered([&] {
    const auto folders = gitFoldersIn(stage, project, team);
    const auto add = [&](const RelativePath& it) { return state.add(stage.layers().upper(), it); };
    return folders && std::ranges::all_of(*folders, add) &&
           (!gitFolder || state.add(gitFolder, {}));
  });
  return isKnown ? state.hash() : "";
}

}  // namespace fsworker
