#include "fsworker/stage/followed.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "fsworker/paths/files.h"
#include "fsworker/stage/editor.h"
#include "ipc/digest.h"

namespace fsworker {
namespace {

// In the data folder. Each path has a folder there, with a link that names it and numbered files.
constexpr const char* kFollowed = "followed";
constexpr const char* kPath = "path";

constexpr size_t kMaxVersions = 100;
constexpr uint64_t kMaxBytes = uint64_t{8} << 20;
// The first, and those on either side of the newest save.
constexpr size_t kMinVersions = 3;

RelativePath placeOf(const RelativePath& path) {
  return RelativePath() / kFollowed / ipc::sha256Hex(path.text());
}

void label(const ipc::Fd& place, const RelativePath& path) {
  removeIn(place, kPath);
  ipc::check(symlinkat(std::string(path.text()).c_str(), place.get(), kPath), kFollowed);
}

std::vector<std::string> versionsIn(const ipc::Fd& place) {
  std::vector<std::string> names = namesIn(openFolder(place));
  std::erase(names, kPath);
  return names;
}

Extent bytesOf(const ipc::Fd& place, const std::string& name) {
  return Extent::of(openAt(place, name, O_RDONLY));
}

void append(const ipc::Fd& place, std::vector<std::string>& names, const Extent& bytes) {
  if (!names.empty() && bytesOf(place, names.back()).equals(bytes)) return;
  const uint64_t last = names.empty() ? 0 : std::strtoull(names.back().c_str(), nullptr, 10);
  names.push_back(fmt::format("{:020}", last + 1));
  Editor::create(place, names.back(), {.mode = S_IFREG | 0600}, bytes, {0, UTIME_NOW});
}

void thinOut(const ipc::Fd& place, std::vector<std::string> names) {
  uint64_t total = 0;
  for (const std::string& name : names) total += bytesOf(place, name).size;
  while (names.size() > kMinVersions && (names.size() > kMaxVersions || total > kMaxBytes)) {
    total -= bytesOf(place, names[1]).size;
    removeIn(place, names[1]);
    names.erase(names.begin() + 1);
  }
}

}  // namespace

void keepFollowed(const Layers& layers, const RelativePath& path, const Extent& before,
                  const Extent& after) {
  if (before.equals(after)) return;
  const ipc::Fd place = makeBeneath(layers.data(), placeOf(path));
  if (!statusIn(place, kPath)) label(place, path);
  std::vector<std::string> names = versionsIn(place);
  append(place, names, before);
  append(place, names, after);
  thinOut(place, std::move(names));
}

std::vector<Extent> followedAt(const Layers& layers, const RelativePath& path) {
  std::vector<Extent> versions;
  if (const ipc::Fd place = findBeneath(layers.data(), placeOf(path), O_PATH | O_DIRECTORY)) {
    for (const std::string& name : versionsIn(place)) versions.push_back(bytesOf(place, name));
  }
  return versions;
}

void moveFollowed(const Layers& layers, const RelativePath& from, const RelativePath& path) {
  const RelativePath old = placeOf(from);
  const ipc::Fd place = findBeneath(layers.data(), old, O_PATH | O_DIRECTORY);
  if (!place) return;
  const ipc::Fd all = openFolder(layers.data(), kFollowed);
  const std::string name = nameOf(placeOf(path));
  removeIn(all, name);
  ipc::check(renameat(all.get(), nameOf(old).c_str(), all.get(), name.c_str()), kFollowed);
  label(place, path);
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
      const Record record = stage.recordOf(path);
      return record.kind != Record::Copied || editor.holdsBase(path, record);
    };
    if (unhindered(isSpent)) removeIn(all, name);
  }
  unlinkat(layers.data().get(), kFollowed, AT_REMOVEDIR);
}

}  // namespace fsworker
