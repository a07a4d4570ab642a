#include "fsworker/stage/followed.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "fsworker/paths/files.h"
#include "fsworker/stage/editor.h"
#include "ipc/digest.h"

namespace fsworker {
namespace {

// In the data folder: followed/HASH/path, and followed/HASH/NUMBER/{before,after} for each save.
constexpr const char* kFollowed = "followed";
constexpr const char* kPath = "path";
constexpr const char* kBefore = "before";
constexpr const char* kAfter = "after";

constexpr size_t kMaxSaves = 4;

RelativePath placeOf(const RelativePath& path) {
  return RelativePath() / kFollowed / ipc::sha256Hex(path.text());
}

// Oldest first.
std::vector<std::string> savesIn(const ipc::Fd& place) {
  std::vector<std::string> names = namesIn(openFolder(place));
  std::erase(names, kPath);
  return names;
}

// A stager that was killed may have left the second without its end.
void join(const ipc::Fd& place, const std::string& first, const std::string& second) {
  const auto endOf = [](const std::string& save) { return fmt::format("{}/{}", save, kAfter); };
  if (renameat(place.get(), endOf(second).c_str(), place.get(), endOf(first).c_str()) < 0 &&
      errno != ENOENT) {
    ipc::throwErrno(kFollowed);
  }
  removeIn(place, second);
}

}  // namespace

void keepFollowed(const Layers& layers, const RelativePath& path, const FollowedSave& save) {
  const ipc::Fd place = makeBeneath(layers.data(), placeOf(path));
  if (!statusIn(place, kPath)) {
    ipc::check(symlinkat(std::string(path.text()).c_str(), place.get(), kPath), kFollowed);
  }
  const std::vector<std::string> earlier = savesIn(place);
  const std::string name =
      fmt::format("{:020}", earlier.empty() ? 0 : std::stoull(earlier.back()) + 1);
  const ipc::Fd kept = makeBeneath(place, RelativePath() / name);
  try {
    save.before.copyTo(openAt(kept, kBefore, O_WRONLY | O_CREAT | O_EXCL, 0600));
    save.after.copyTo(openAt(kept, kAfter, O_WRONLY | O_CREAT | O_EXCL, 0600));
  } catch (const std::system_error&) {
    removeIn(place, name);
    throw;
  }
  if (earlier.size() >= kMaxSaves) join(place, earlier[0], earlier[1]);
}

std::vector<FollowedSave> followedAt(const Layers& layers, const RelativePath& path) {
  std::vector<FollowedSave> saves;
  const ipc::Fd place = findBeneath(layers.data(), placeOf(path), O_PATH | O_DIRECTORY);
  if (!place) return saves;
  for (const std::string& name : savesIn(place)) {
    ipc::Fd before = findBeneath(place, RelativePath() / name / kBefore, O_RDONLY);
    ipc::Fd after = findBeneath(place, RelativePath() / name / kAfter, O_RDONLY);
    if (!before || !after) continue;
    saves.push_back({Extent::of(std::move(before)), Extent::of(std::move(after))});
  }
  return saves;
}

void forgetFollowed(const Stage& stage) {
  Layers& layers = stage.layers();
  if (!statusIn(layers.data(), kFollowed)) return;
  const ipc::Fd all = openFolder(layers.data(), kFollowed);
  const Editor editor(layers, stage.manifest(), Editor::newAside());
  for (const std::string& name : namesIn(all)) {
    const RelativePath link = RelativePath() / name / kPath;
    const auto isSpent = [&] {
      if (!statusBeneath(all, link)) return true;
      const RelativePath path = RelativePath::parse(Opened::beneath(all, link).bytes.read());
      return editor.holdsBase(path, stage.recordOf(path));
    };
    if (unhindered(isSpent)) removeIn(all, name);
  }
  unlinkat(layers.data().get(), kFollowed, AT_REMOVEDIR);
}

}  // namespace fsworker
