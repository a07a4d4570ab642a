#include "fsworker/stage/compare/rebase.h"

#include "fsworker/stage/compare/ignoring.h"
#include "fsworker/stage/editor.h"
#include "fsworker/stage/followed.h"
#include "ipc/shown.h"

namespace fsworker {
namespace {

using ipc::NodeType;

void setBase(Stage& stage, ReviewNotes& notes, const RelativePath& path, const Version& version,
             const Extent& stored = {}) {
  if (path.name() == IgnoreFile::kName)
    notes.firstRules.emplace(path.text(), baseRules(stage, path));
  stage.setBase(path, version.mode, stored.file ? stored : Extent::holding(version.bytes));
}

Version versionOf(ipc::Change::Node::Reader node) {
  const NodeType type = node.getType();
  if (type == NodeType::ABSENT) return {};
  if (type == NodeType::FOLDER) return {.mode = S_IFDIR | mode_t{node.getMode()}};
  const mode_t mode = type == NodeType::LINK ? S_IFLNK | ACCESSPERMS : S_IFREG | node.getMode();
  if (node.getStoredSize() == 0) return Version::holding(mode, ipc::copy(ipc::shownBytesOf(node)));
  return {mode, node.getStoredSize(), ipc::copy(node.getHash()), "", false};
}

void moveBase(Stage& stage, const RelativePath& from, const RelativePath& path) {
  const Record record = stage.recordOf(from);
  if (record.kind != Record::Copied) return;
  stage.setBase(path, record.mode, stage.baseOf(record));
  stage.setBase(from, 0);
  moveFollowed(stage.layers(), from, path);
}

// The base may be the agent's side of a merge, or have caught up with the merged result. Taking the
// change back out of it, as the undo does out of the project, is right for both.
Version baseWithout(const Version& landed, const Version& restored, const Version& base) {
  if (!landed.isFile() || !restored.isFile() || restored.isLarge() || !base.isFile()) {
    return restored;
  }
  const Proposal taken({landed, restored, base});
  return taken.conflict.empty() ? taken.after : restored;
}

Extent bytesOf(const Version& landed, const Workspace& project, const RelativePath& path) {
  return landed.isLarge() ? Opened::beneath(project.root, path).bytes
                          : Extent::holding(landed.bytes);
}

}  // namespace

NextBase NextBase::of(const StageChange& change, const Proposal& proposal,
                      ipc::ToReviewer::Taking::Reader taking) {
  const Sides& sides = change.sides;
  NextBase next{sides.stage, {}, taking.isWhole(), !proposal.conflict.empty()};
  if (next.isWhole) return next;
  std::vector<bool> edits;
  for (const bool taken : taking.getPart().getEdits()) edits.push_back(taken);
  const bool withMode = taking.getPart().getWithMode();
  if (!proposal.clashesWhole) {
    next.version = advanceBase(sides, edits, withMode);
  } else if (edits.empty() || !edits.front()) {
    next.version.reset();
  } else if (!withMode) {
    next.version->mode = sides.project.mode;
  }
  return next;
}

void advance(Stage& stage, ReviewNotes& notes, const StageChange& change, const NextBase& next) {
  if (!next.version) return;
  const auto move = [&](const RelativePath& path, const Version& version, const Extent& stored) {
    setBase(stage, notes, path, version, stored);
    const std::string name(path.text());
    for (auto* table : {&notes.agentsOwn, &notes.overruled, &notes.contested}) table->erase(name);
    if (!change.hadBuyersLines && !version.isFolder()) notes.agentsOwn[name] = version.mark();
    if (!next.isWhole) return;
    notes.shown.erase(name);
    notes.held.erase(name);
  };
  move(change.path, *next.version, next.stored);
  if (change.from != change.path) {
    move(change.from, {}, {});
    moveFollowed(stage.layers(), change.from, change.path);
  }
  if (next.overrules)
    notes.overruled[std::string(change.from.text())] = change.sides.project.mark();
}

bool reopen(Stage& stage, const Workspace& project, ReviewNotes& notes,
            ipc::Change::Reader reversal, ipc::Fd stored, const RelativePath& aside) {
  const RelativePath path = RelativePath::parse(ipc::view(reversal.getPath()));
  const std::string name(path.text());
  notes.held.emplace(name, "");
  if (reversal.getFrom().size() > 0) {
    moveBase(stage, RelativePath::parse(ipc::view(reversal.getFrom())), path);
    return true;
  }
  const Version landed = versionOf(reversal.getBefore());
  const Version restored = versionOf(reversal.getAfter());
  if (says(notes.overruled, name, restored.mark())) notes.contested[name] = restored.mark();
  const Record record = stage.recordOf(path);
  const bool hasBase = record.kind == Record::Copied;
  const Version base = hasBase ? Version::read(record.mode, stage.baseOf(record)) : Version();
  Version next = baseWithout(landed, restored, base);

  // Since the apply, a refresh may have taken the change out of the stage, or left the file out.
  const bool isLacking = !landed.isFolder() &&
                         (hasBase ? changesNothing(base, next) : landed.exists()) &&
                         Editor(stage.layers(), stage.manifest(), aside).holdsBase(path, record);
  if (isLacking) {
    const Extent bytes = bytesOf(landed, project, path);
    if (record.kind == Record::LeftOut ||
        !unhindered([&] { return stage.follow(path, landed.mode, bytes); })) {
      // An earlier step of the same file finds the latest there.
      return !landed.exists() || !unhindered([&] {
        Editor::create(makeBeneath(makeBeneath(stage.layers().data(), aside), path.parent()),
                       nameOf(path), {.mode = landed.mode}, bytes, {0, UTIME_NOW});
        return true;
      });
    }
    next = restored;
  }
  Extent bytes;
  if (stored) bytes = Extent::of(std::move(stored));
  setBase(stage, notes, path, next, bytes);
  return true;
}

}  // namespace fsworker
