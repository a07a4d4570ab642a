#include "fsworker/stage/unsynced.h"

#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "fsworker/paths/files.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/stage/editor.h"

namespace fsworker {
namespace {

constexpr const char* kUnsyncedFile = "unsynced";
constexpr const char* kSetAsideFile = "recovered";
constexpr std::string_view kCannotSync = "cannot sync the stage";

// To sync the whole file system is quicker then, though it waits for what others have written too.
constexpr size_t kMaxSyncedAlone = 256;

}  // namespace

bool Unsynced::isEmpty(const Layers& layers) {
  const auto status = statusIn(layers.data(), kUnsyncedFile);
  return !status || status->st_size == 0;
}

void Unsynced::add(const std::vector<RelativePath>& paths) const {
  append(kUnsyncedFile, paths);
}

void Unsynced::append(const char* list, const std::vector<RelativePath>& paths) const {
  if (paths.empty()) return;
  const bool isNew = !statusIn(layers_.data(), list);
  const ipc::Fd file = openAt(layers_.data(), list, O_WRONLY | O_CREAT, 0600);
  const off_t end = statusOf(file).st_size;
  // The NUL ends what a crash has left of a path.
  std::string text = (end == 0 ? layers_.boot() : "") + '\0';
  for (const RelativePath& path : paths) text.append(path.text()) += '\0';
  writeAt(file, end, text);
  ipc::check(fdatasync(file.get()), kCannotSync);
  if (isNew) ipc::check(fdatasync(layers_.data().get()), kCannotSync);
}

std::vector<RelativePath> Unsynced::pathsIn(const char* list) const {
  const std::string text = Extent::of(openAt(layers_.data(), list, O_RDONLY)).read();
  std::vector<RelativePath> paths;
  for (size_t at = text.find('\0') + 1, end = 0; (end = text.find('\0', at)) != text.npos;
       at = end + 1) {
    if (end > at)
      succeeds([&] { paths.push_back(RelativePath::parse(text.substr(at, end - at))); });
  }
  return paths;
}

void Unsynced::flush() const {
  if (isEmpty(layers_)) return;
  const std::vector<RelativePath> files = pathsIn(kUnsyncedFile);
  std::set<RelativePath> all(files.begin(), files.end());
  if (all.size() > kMaxSyncedAlone) {
    ipc::check(syncfs(layers_.data().get()), kCannotSync);
    return clear();
  }
  for (RelativePath above : files) {
    while (!above.isRoot()) all.insert(above = above.parent());
  }
  for (const RelativePath& path : all) {
    for (const ipc::Fd* layer : {&layers_.upper(), &layers_.lower()}) {
      unhindered([&] {
        const ipc::Fd node = findBeneath(*layer, path, O_RDONLY);
        // The agent may have put a FIFO there.
        if (node && fdatasync(node.get()) < 0 && errno != EINVAL) ipc::throwErrno(kCannotSync);
        return true;
      });
    }
  }
  if (!manifest_.sync()) ipc::throwErrno(kCannotSync);
  clear();
}

// It is synced too, or the agent's later work would be taken out after a power cut.
void Unsynced::clear() const {
  const ipc::Fd file = openAt(layers_.data(), kUnsyncedFile, O_WRONLY | O_TRUNC);
  ipc::check(fdatasync(file.get()), kCannotSync);
}

void Unsynced::recover() const {
  if (isEmpty(layers_)) return;
  Extent boot = Extent::of(openAt(layers_.data(), kUnsyncedFile, O_RDONLY));
  boot.size = layers_.boot().size();
  if (boot.read() == layers_.boot()) return;
  const RelativePath aside = Editor::newAside();
  std::vector<RelativePath> setAside;
  for (const RelativePath& path : pathsIn(kUnsyncedFile)) {
    if (unhindered([&] { return takeOut(path, aside); })) setAside.push_back(path);
  }
  append(kSetAsideFile, setAside);
  manifest_.save();
  // At once: the file of bases may have lost its end, and new ones would then take their places.
  manifest_.freeBases();
  flush();
}

std::vector<RelativePath> Unsynced::setAside() const {
  if (!statusIn(layers_.data(), kSetAsideFile)) return {};
  return pathsIn(kSetAsideFile);
}

void Unsynced::forgetSetAside() const {
  removeIn(layers_.data(), kSetAsideFile);
}

// Returns whether it has set something aside.
bool Unsynced::takeOut(const RelativePath& path, const RelativePath& aside) const {
  const Record record = manifest_.of(path);
  const bool isLower = manifest_.of(path.parent()).kind == Record::Mirrored;
  const auto own = isLower ? std::nullopt : statusBeneath(layers_.upper(), path);
  if (!record.isFolder()) manifest_.forget(path);
  manifest_.doubt(path.parent());
  if (!own || S_ISDIR(own->st_mode)) return false;
  const Stamp stamp = Stamp::of(*own);
  const bool isGiven =
      stamp.inode == record.staged.inode && stamp.modified == record.staged.modified;
  if (isGiven || stamp.size == 0) {
    removeIn(openBeneath(layers_.upper(), path.parent(), O_PATH), nameOf(path));
    return false;
  }
  Editor(layers_, manifest_, aside).setAside(path);
  return true;
}

}  // namespace fsworker
