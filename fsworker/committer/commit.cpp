#include "fsworker/committer/commit.h"

#include <fcntl.h>

#include <utility>

#include "fsworker/committer/attributes.h"
#include "fsworker/committer/glimpse.h"
#include "fsworker/committer/permissions.h"
#include "fsworker/paths/files.h"
#include "fsworker/paths/node.h"
#include "fsworker/paths/refusals.h"
#include "ipc/bytes.h"

namespace fsworker {

using ipc::NodeType;

void Outcome::noteKept(const Place& place, std::string_view name) {
  if (name.empty()) return;
  note = fmt::format("it was saved meanwhile; one version is kept as {}",
                     (place.path.parent() / name).text());
}

void Outcome::writeTo(ipc::FromCommitter::Outcome::Builder field) const {
  field.setLanded(landed);
  field.setNote(ipc::bytes(note));
  if (refusal) writeRefusal(*refusal, field.initRefusal());
}

Commit::Temp::~Temp() {
  if (!released_) succeeds([&] { removeNode(slot_, NodeType::FILE); });
}

Commit::Commit(const Site& site, ipc::Change::Reader change, Outcome& outcome)
    : site_(site), change_(change), outcome_(outcome), order_(Order::check(site, change)) {
  if (order_.changesNothing) return;
  parents_.emplace(order_.place);
  if (order_.source || order_.inPlace) return;
  if (change.getAfter().getType() == NodeType::FILE) writeTemp();
  if (change.getAfter().getType() != NodeType::LINK) return;
  createLink(tempSlot(), ipc::copy(change.getAfter().getBytes()));
  temp_.emplace(tempSlot());
}

void Commit::dropTemp() {
  unsynced_ = {};
  temp_.reset();
}

void Commit::writeTemp() {
  const ipc::Change::Node::Reader after = change_.getAfter();
  const ipc::Fd& file = unsynced_ = createFile(tempSlot());
  temp_.emplace(tempSlot());
  if (order_.place.type == NodeType::FILE && !inheritAttributes()) {
    order_.inPlace = true;
    return dropTemp();
  }
  append(file, order_.sides->after().content);
  // Whoever stored the bytes may have changed them since they were checked.
  if (after.getStoredSize() > 0 && Content(file).hash() != ipc::view(after.getHash())) {
    enforce(changedMeanwhile(order_.place.shown));
  }
  furnish(file, after.getMode() & kFileModeBits);
  if (order_.place.type != NodeType::ABSENT) markUnread(file);
}

bool Commit::inheritAttributes() const {
  ipc::Draft<ipc::Attributes> attributes;
  order_.readAttributes(site_, *attributes);
  return writeAttributes(site_.supervisor, unsynced_, *attributes);
}

// Without its ACL or its group, the same mode would open it to others.
void Commit::furnish(const ipc::Fd& node, mode_t mode) {
  const ipc::Change::Node::Reader after = change_.getAfter();
  if (after.hasAttributes() && !writeAttributes(site_.supervisor, node, after.getAttributes())) {
    mode = withoutGroupPrivilege(mode);
    outcome_.note = "its group, ACL or attributes could not all be brought back";
  }
  setMode(node, mode);
}

void Commit::startSync() const {
  if (unsynced_) sync_file_range(unsynced_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void Commit::syncBytes() {
  if (unsynced_) syncFile(std::exchange(unsynced_, {}));
}

void Commit::takeName() try {
  if (order_.changesNothing) return;
  const Place& place = order_.place;
  if (order_.source) {
    renameToFreeName({order_.source->parent, order_.source->name()}, slot(), order_.source->type);
  } else if (place.type == NodeType::ABSENT) {
    create();
  } else if (place.type == NodeType::FOLDER) {
    removeNode(slot(), NodeType::FOLDER);
  } else if (order_.inPlace) {
    order_.requireBefore();
    writeInPlace(place, order_.sides->before().content, order_.sides->after().content,
                 change_.getAfter().getMode() & kFileModeBits);
  } else {
    displace();
  }
  underWay_ = true;
  parents_->keep();
} catch (const std::system_error& error) {
  const bool hasGone = order_.place.type != NodeType::ABSENT && error.code().value() == ENOENT;
  if (hasGone && !underWay_) enforce(changedMeanwhile(order_.place.shown));
  throw;
}

void Commit::create() {
  if (temp_) {
    renameToFreeName(tempSlot(), slot(), NodeType::FILE);
    return temp_->release();
  }
  // With its mode at once, so that a crash leaves no other, unless an ACL or a group must go first.
  const mode_t mode = change_.getAfter().getMode() & ALLPERMS & ~S_ISUID;
  const ipc::Fd folder =
      createFolder(slot(), change_.getAfter().hasAttributes() ? 0 : mode & ACCESSPERMS);
  underWay_ = true;
  const mode_t inherited = statusOf(folder).st_mode & S_ISGID;
  furnish(folder, mode | inherited);
}

// The look before the swap is not needed for safety, but mostly spares the buyer a swap back.
void Commit::displace() {
  order_.requireBefore();
  if (temp_) {
    exchange(tempSlot(), slot());
    temp_->release();
  } else {
    renameToFreeName(slot(), tempSlot(), order_.place.type);
  }
  underWay_ = displaced_ = true;
  lookAtDisplaced();
}

void Commit::lookAtDisplaced() {
  if (!displaced_ || holds(tempSlot(), order_.sides->before())) return;
  displaced_ = false;
  // Somebody has cleared it away, as `git clean` would.
  if (!statusAt(slot().folder, tempSlot().name)) return;
  const Glimpse glimpse(tempSlot(), slot());
  Rescue rescued = rescue(tempSlot(), slot(), order_.sides->after());
  if (rescued.putBack && rescued.kept.empty()) rescued.kept = glimpse.keepSaveIfSeen();
  outcome_.noteKept(order_.place, rescued.kept);
  syncFolder(slot().folder);
  if (!rescued.putBack) return;
  underWay_ = false;
  enforce(changedMeanwhile(order_.place.shown));
}

void Commit::syncNames(SyncedFolders& synced) const {
  const auto syncOnce = [&](const ipc::Fd& folder) {
    const struct stat status = statusOf(folder);
    if (synced.contains({status.st_dev, status.st_ino})) return;
    syncFolder(folder);
    synced.emplace(status.st_dev, status.st_ino);
  };
  if (!parents_) return;
  for (const ipc::Fd& folder : parents_->folders()) syncOnce(folder);
  if (order_.source) syncOnce(openFolder(order_.source->parent));
}

// A program that had looked up the name just before the swap opens the old file after it. The sync
// has given it time to, so this look sees it.
void Commit::confirm() {
  lookAtDisplaced();
  if (displaced_) succeeds([&] { removeNode(tempSlot(), order_.place.type); });
  outcome_.landed = true;
}

}  // namespace fsworker
