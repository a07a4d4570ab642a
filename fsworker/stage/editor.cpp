#include "fsworker/stage/editor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <chrono>

#include "fsworker/paths/files.h"
#include "fsworker/stage/replaced.h"

namespace fsworker {
namespace {

const RelativePath& sparePath() {
  static const RelativePath path = RelativePath() / Editor::kSpare;
  return path;
}

bool isSame(const Opened& content, const Record& record, const Extent& base) {
  return (content.status.st_mode & kStagedModeBits) == record.mode && content.bytes.equals(base);
}

// The rename has changed the ctime. A write by the agent since then has changed the mtime too.
void restamp(Record& record, const std::optional<struct stat>& status) {
  if (!status || (status->st_mode & kStagedModeBits) != record.mode) return;
  if (Stamp::of(*status).isFileOf(record.staged)) record.staged = Stamp::of(*status);
}

bool renames(const ipc::Fd& from, const std::string& name, const ipc::Fd& to,
             const std::string& newName, unsigned how) {
  return unhindered([&] {
    return ipc::check(renameat2(from.get(), name.c_str(), to.get(), newName.c_str(), how),
                      newName) == 0;
  });
}

}  // namespace

Editor::Editor(Layers& layers, Manifest& manifest, RelativePath batch)
    : layers_(layers), manifest_(manifest), batch_(std::move(batch)) {}

RelativePath Editor::newAside() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return RelativePath() / "aside" / std::to_string(now / std::chrono::milliseconds(1));
}

void Editor::settle(const Layers& layers, Manifest& manifest, const Manifest::Item& intent) {
  const RelativePath& path = intent.first;
  Record next = intent.second;
  const bool happened = unhindered([&] {
    if (!next.isUpperFile()) return !layers.statusOf(path);
    // It has no base to be compared with.
    if (next.kind == Record::Large) restamp(next, layers.statusOf(path));
    const auto spare = layers.statusOf(sparePath());
    return !spare || spare->st_ino != next.staged.inode;
  });
  manifest.set(path, happened ? next : manifest.of(path));
  manifest.save();
}

bool Editor::holdsBase(const RelativePath& path, const Record& record) const {
  const auto status = layers_.statusOf(path);
  if (!status || !record.isUpperFile()) return !status && !record.wasSeen();
  if (Stamp::of(*status) == record.staged) return true;
  return record.kind == Record::Copied && (status->st_mode & kStagedModeBits) == record.mode &&
         isSame(layers_.contentOf(path), record, manifest_.bases().of(record));
}

struct stat Editor::create(const ipc::Fd& folder, const std::string& name, const Record& record,
                           const Extent& bytes, const timespec& modified, const Admits& admits) {
  const std::array times = {modified, modified};
  if (S_ISLNK(record.mode)) {
    ipc::check(symlinkat(bytes.read().c_str(), folder.get(), name.c_str()), name);
    return statusOf(openAt(folder, name, O_PATH));
  }
  const ipc::Fd file = openAt(folder, name, O_WRONLY | O_CREAT | O_EXCL, record.mode & ACCESSPERMS);
  try {
    bytes.copyTo(file, admits);
    ipc::check(futimens(file.get(), times.data()), name);
  } catch (const std::system_error&) {
    unlinkat(folder.get(), name.c_str(), 0);
    throw;
  }
  return statusOf(file);
}

ipc::Fd Editor::uncover(const RelativePath& path) const {
  ipc::Fd parent = openBeneath(layers_.tree(), path.parent(), O_PATH | O_DIRECTORY);
  if (const auto status = statusIn(parent, nameOf(path)); status && isWhiteout(*status)) {
    ipc::check(unlinkat(parent.get(), nameOf(path).c_str(), 0), path.text());
  }
  return parent;
}

bool Editor::replace(const RelativePath& path, Record next, const timespec& modified) {
  const Record old = manifest_.of(path);
  ipc::Fd parent;
  try {
    parent = uncover(path);
    clearSpare();
    if (next.kind == Record::Copied) {
      const Extent base = manifest_.bases().of(next);
      next.staged = Stamp::of(create(layers_.tree(), kSpare, next, base, modified));
    } else if (next.kind == Record::Large) {
      ipc::check(renameat(layers_.data().get(), kDraft, layers_.tree().get(), kSpare), kDraft);
    }
  } catch (const std::system_error&) {
    manifest_.bases().release(next);
    throw;
  }
  const auto before = statusAt(parent, nameOf(path));
  manifest_.saveIntent(path, next);
  const bool swapped = trade(parent, nameOf(path), old, next);
  if (swapped) restamp(next, statusAt(parent, nameOf(path)));
  if (swapped && layers_.hasAgent() && before && S_ISREG(before->st_mode)) {
    keepReplaced(layers_, path, *before, manifest_.bases().of(old));
  }
  // What was put back in haste may have pushed out something newer of the agent's.
  const bool isSpent = swapped || unhindered([&] { return spareHoldsBase(next); });
  manifest_.set(path, swapped ? next : old);
  manifest_.save();
  if (!swapped) manifest_.bases().release(next);
  if (isSpent) unlinkat(layers_.tree().get(), kSpare, 0);
  clearSpare();
  return swapped;
}

bool Editor::trade(const ipc::Fd& parent, const std::string& name, const Record& old,
                   const Record& next) {
  const ipc::Fd& top = layers_.tree();
  if (!old.isUpperFile()) return renames(top, kSpare, parent, name, RENAME_NOREPLACE);
  const unsigned how = next.isUpperFile() ? RENAME_EXCHANGE : RENAME_NOREPLACE;
  if (!renames(parent, name, top, kSpare, how)) return false;
  if (unhindered([&] { return spareHoldsBase(old); })) return true;
  renames(top, kSpare, parent, name, how);
  return false;
}

bool Editor::spareHoldsBase(const Record& record) const {
  const Opened content = Opened::beneath(layers_.tree(), sparePath());
  if (record.kind == Record::Large) return Stamp::of(content.status).isFileOf(record.staged);
  if (!isSame(content, record, manifest_.bases().of(record))) return false;
  // Last, so that an open which had just found the old name has had the most time to finish.
  return !S_ISREG(record.mode) ||
         (!isBeingWritten(*content.bytes.file) &&
          Stamp::of(statusOf(*content.bytes.file)) == Stamp::of(content.status));
}

void Editor::putBack(const RelativePath& path) {
  const Record record = manifest_.of(path);
  const ipc::Fd parent = uncover(path);
  clearSpare();
  create(layers_.tree(), kSpare, record, manifest_.bases().of(record), {0, UTIME_NOW});
  if (!renames(layers_.tree(), kSpare, parent, nameOf(path), RENAME_NOREPLACE)) {
    unlinkat(layers_.tree().get(), kSpare, 0);
  }
}

bool Editor::rewrite(const RelativePath& path, const Extent& old, const Extent& next, mode_t mode) {
  const ipc::Fd parent = uncover(path);
  openUp(parent);
  clearSpare();
  create(layers_.tree(), kSpare, {.mode = mode}, next, {0, UTIME_NOW});
  const auto exchange = [&] {
    return renames(layers_.tree(), kSpare, parent, nameOf(path), RENAME_EXCHANGE);
  };
  const auto spareIsOld = [&] {
    const Opened spare = Opened::beneath(layers_.tree(), sparePath());
    return S_ISREG(spare.status.st_mode) && spare.bytes.equals(old) &&
           !isBeingWritten(*spare.bytes.file);
  };
  if (exchange()) {
    if (unhindered(spareIsOld)) {
      moveOut(sparePath(), path);
      return true;
    }
    exchange();
  }
  clearSpare();
  return false;
}

bool Editor::makeFolder(const RelativePath& path, const Record& record) {
  const ipc::Fd parent = uncover(path);
  if (mkdirat(parent.get(), nameOf(path).c_str(), (record.mode & ACCESSPERMS) | S_IRWXU) < 0) {
    if (errno != EEXIST) ipc::throwErrno(path.text());
    if (typeAt(parent, nameOf(path)) != ipc::NodeType::FOLDER) return false;
  }
  manifest_.set(path, record);
  return true;
}

void Editor::clearSpare() {
  if (!statusIn(layers_.tree(), kSpare)) return;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  moveOut(sparePath(), RelativePath() / fmt::format("{}-{}", kSpare, now));
}

void Editor::setAside(const RelativePath& path) {
  if (!layers_.isMounted()) return moveOut(path, path);
  const ipc::Fd parent = findBeneath(layers_.tree(), path.parent(), O_PATH | O_DIRECTORY);
  const auto status = parent ? statusIn(parent, nameOf(path)) : std::nullopt;
  if (!status) return;
  if (typeOf(status->st_mode) == ipc::NodeType::ABSENT) return moveOut(path, path);
  // First out of the agent's way, so that what is kept is what is removed.
  clearSpare();
  if (renameat2(parent.get(), nameOf(path).c_str(), layers_.tree().get(), kSpare,
                RENAME_NOREPLACE) < 0) {
    if (errno != EXDEV) ipc::throwErrno(path.text());
    throw std::runtime_error(fmt::format(
        "{} holds installed packages or large files, and can be discarded as a whole only once "
        "the stage is no longer in use",
        path.text()));
  }
  moveOut(sparePath(), path);
}

// Nothing can be renamed out of a mount, so each file is linked from the upper layer, then removed.
// That also keeps what is still written to it.
void Editor::moveOut(const RelativePath& path, const RelativePath& kept) {
  const ipc::Fd node = findBeneath(layers_.tree(), path, O_PATH);
  if (!node) return;
  const ipc::NodeType type = typeOf(statusOf(node).st_mode);
  const ipc::Fd parent = openBeneath(layers_.tree(), path.parent(), O_PATH | O_DIRECTORY);
  const std::string name = nameOf(path);
  openUp(parent);
  if (type == ipc::NodeType::FOLDER) openUp(node);
  if (type == ipc::NodeType::FOLDER && layers_.isMounted()) {
    if (!isWithinReach(path) || !isWithinReach(kept)) {
      throw std::system_error(ENAMETOOLONG, std::generic_category(), std::string(kept.text()));
    }
    for (const std::string& inner : namesIn(openFolder(node))) moveOut(path / inner, kept / inner);
  } else if (type != ipc::NodeType::ABSENT) {
    const ipc::Fd from = openBeneath(layers_.upper(), path.parent(), O_PATH | O_DIRECTORY);
    const ipc::Fd to = makeBeneath(makeBeneath(layers_.data(), batch_), kept.parent());
    const std::string keptName = nameOf(kept);
    if (!layers_.isMounted()) {
      ipc::check(renameat2(from.get(), name.c_str(), to.get(), keptName.c_str(), RENAME_NOREPLACE),
                 kept.text());
      return;
    }
    ipc::check(linkat(from.get(), name.c_str(), to.get(), keptName.c_str(), 0), kept.text());
  }
  const int how = type == ipc::NodeType::FOLDER ? AT_REMOVEDIR : 0;
  ipc::check(unlinkat(parent.get(), name.c_str(), how), kept.text());
}

}  // namespace fsworker
