#include "fsworker/committer/disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "fsworker/committer/permissions.h"
#include "fsworker/paths/files.h"
#include "fsworker/paths/refusals.h"

namespace fsworker {
namespace {

using ipc::check;
using ipc::NodeType;

void fill(const ipc::Fd& file, const Content& content) {
  check(lseek(file.get(), 0, SEEK_SET), "seek");
  append(file, content);
  check(ftruncate(file.get(), check(lseek(file.get(), 0, SEEK_CUR), "seek")), "truncate");
  syncFile(file);
}

void requireStillNamed(const ipc::Fd& file, const Place& place) {
  const struct stat open = statusOf(file);
  const std::optional<struct stat> named = statusAt(place.parent, place.name());
  if (!named || named->st_dev != open.st_dev || named->st_ino != open.st_ino) {
    enforce(changedMeanwhile(place.shown));
  }
}

}  // namespace

Parents::Parents(const Place& place) : name_(place.name()) {
  folders_.push_back(openFolder(place.parent));
  try {
    for (const policy::RelativePath& folder : place.missingFolders) {
      const std::string name(folder.name());
      check(mkdirat(folders_.back().get(), name.c_str(), ACCESSPERMS), "mkdir");
      newNames_.push_back(name);
      folders_.push_back(openFolder(folders_.back(), name));
    }
  } catch (const std::exception&) {
    removeNew();
    throw;
  }
}

void Parents::removeNew() {
  for (size_t i = newNames_.size(); i-- > 0;) {
    unlinkat(folders_[i].get(), newNames_[i].c_str(), AT_REMOVEDIR);
  }
}

void syncFile(const ipc::Fd& file) {
  check(fsync(file.get()), "sync");
}

// Some file systems, such as CIFS, cannot sync a folder.
void syncFolder(const ipc::Fd& folder) {
  if (fsync(folder.get()) != 0 && errno != EINVAL) ipc::throwErrno("sync");
}

// Only where it differs: FAT has no modes to set, and another user's file has none of ours.
void setMode(const ipc::Fd& node, mode_t mode) {
  if ((statusOf(node).st_mode & ALLPERMS) != mode) check(fchmod(node.get(), mode), "chmod");
}

ipc::Fd createFile(const Slot& slot) {
  return openAt(slot.folder, slot.name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
}

ipc::Fd createFolder(const Slot& slot, mode_t mode) {
  check(mkdirat(slot.folder.get(), slot.name.c_str(), S_IRWXU | mode), "mkdir");
  return openFolder(slot.folder, slot.name);
}

void createLink(const Slot& slot, const std::string& target) {
  check(symlinkat(target.c_str(), slot.folder.get(), slot.name.c_str()), "link");
}

void removeNode(const Slot& slot, NodeType type) {
  const int flags = type == NodeType::FOLDER ? AT_REMOVEDIR : 0;
  check(unlinkat(slot.folder.get(), slot.name.c_str(), flags), "delete");
}

void append(const ipc::Fd& file, const Content& content) {
  content.forEachPiece([&](std::string_view piece) { ipc::writeAll(file.get(), piece, "write"); });
}

void writeInPlace(const Place& place, const Content& old, const Content& content, mode_t mode) {
  const ipc::Fd file = openAt(place.parent, place.name(), O_RDWR);
  requireSingleName(file, place.shown);
  if (!Content(file).equals(old)) enforce(changedMeanwhile(place.shown));
  try {
    fill(file, content);
    setMode(file, mode);
  } catch (const std::exception&) {
    succeeds([&] { fill(file, old); });
    throw;
  }
  requireStillNamed(file, place);
}

void renameToFreeName(const Slot& from, const Slot& to, NodeType type) {
  const int outcome = renameat2(from.folder.get(), from.name.c_str(), to.folder.get(),
                                to.name.c_str(), RENAME_NOREPLACE);
  if (outcome == 0) return;
  if (errno != EINVAL) ipc::throwErrno("rename");
  renameOverClaim(from, to, type);
}

void renameOverClaim(const Slot& from, const Slot& to, NodeType type) {
  type == NodeType::FOLDER ? createFolder(to) : createFile(to);
  if (renameat(from.folder.get(), from.name.c_str(), to.folder.get(), to.name.c_str()) == 0) return;
  const int cause = errno;
  succeeds([&] { removeNode(to, type); });
  throw std::system_error(cause, std::generic_category(), "rename");
}

bool removeClaim(const Slot& slot) {
  const std::optional<struct stat> status = statusAt(slot.folder, slot.name);
  if (!status || (status->st_mode & (S_IRWXG | S_IRWXO)) != 0) return false;
  if (S_ISREG(status->st_mode) && status->st_size > 0) return false;
  // A folder goes only if it is empty.
  return succeeds([&] {
    removeNode(slot, typeOf(status->st_mode));
    syncFolder(slot.folder);
  });
}

}  // namespace fsworker
