#include "fsworker/stage/replaced.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "fsworker/paths/files.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/stage/editor.h"

namespace fsworker {
namespace {

// In the data folder. It has a folder for each, with these three in it.
constexpr const char* kReplaced = "replaced";
constexpr const char* kOldFile = "file";
constexpr const char* kOldBase = "base";
constexpr const char* kOldPath = "path";

constexpr std::chrono::seconds kGrace{5};

// They sort by their times.
std::string nameAt(std::chrono::system_clock::time_point time) {
  return fmt::format("{:020}", time.time_since_epoch().count());
}

Opened partOf(const ipc::Fd& kept, const char* name) {
  return Opened::beneath(kept, RelativePath() / name);
}

// Returns whether there is no more to do about it.
bool revisit(Stage& stage, const ipc::Fd& kept, bool hasAgent, bool isOld,
             std::vector<std::string>& setAside) {
  if (!statusIn(kept, kOldFile)) return true;
  if (hasAgent && isBeingWritten(openAt(kept, kOldFile, O_RDONLY))) return false;
  const Opened file = partOf(kept, kOldFile);
  const Opened base = partOf(kept, kOldBase);
  // The time comes first, since a power cut may have emptied either.
  const bool isWritten = Stamp::of(file.status).modified != Stamp::of(base.status).modified &&
                         !file.bytes.equals(base.bytes);
  if (!isWritten) return isOld || !hasAgent;
  const RelativePath path = RelativePath::parse(partOf(kept, kOldPath).bytes.read());
  if (unhindered([&] { return stage.follow(path, file.status.st_mode, file.bytes); })) {
    stage.setBase(path, base.status.st_mode, base.bytes);
    return true;
  }
  // Each in a batch of its own, since a path may come twice.
  const RelativePath batch = Editor::newAside() / std::to_string(file.status.st_ino);
  const ipc::Fd aside = makeBeneath(makeBeneath(stage.layers().data(), batch), path.parent());
  ipc::check(renameat(kept.get(), kOldFile, aside.get(), nameOf(path).c_str()), path.text());
  setAside.emplace_back(path.text());
  return true;
}

}  // namespace

// The swap has happened, and must be recorded even if the disk has no room for this.
void keepReplaced(const Layers& layers, const RelativePath& path, const struct stat& old,
                  const Extent& base) {
  succeeds([&] {
    const std::string name = nameAt(std::chrono::system_clock::now());
    const ipc::Fd kept = makeBeneath(layers.data(), RelativePath() / kReplaced / name);
    Editor::create(kept, kOldBase, {.mode = old.st_mode}, base, old.st_mtim);
    ipc::check(symlinkat(std::string(path.text()).c_str(), kept.get(), kOldPath), kOldPath);
    ipc::check(linkat(layers.upper().get(), Editor::kSpare, kept.get(), kOldFile, 0), kOldFile);
  });
}

bool hasReplaced(const Layers& layers) {
  return statusIn(layers.data(), kReplaced).has_value();
}

std::vector<std::string> revisitReplaced(Stage& stage, bool hasAgent) {
  std::vector<std::string> setAside;
  if (!hasReplaced(stage.layers())) return setAside;
  const ipc::Fd all = openFolder(stage.layers().data(), kReplaced);
  const std::string oldest = nameAt(std::chrono::system_clock::now() - kGrace);
  for (const std::string& name : namesIn(all)) {
    const ipc::Fd kept = openAt(all, name, O_PATH | O_DIRECTORY);
    if (unhindered([&] { return revisit(stage, kept, hasAgent, name < oldest, setAside); })) {
      removeIn(all, name);
    }
  }
  unlinkat(stage.layers().data().get(), kReplaced, AT_REMOVEDIR);
  return setAside;
}

}  // namespace fsworker
