#include "fsworker/paths/files.h"
#include "fsworker/paths/folder.h"
#include "fsworker/paths/move.h"
#include "fsworker/paths/node.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/reader/assessment.h"
#include "fsworker/reader/diff.h"
#include "fsworker/reader/edit.h"
#include "fsworker/reader/hard_links.h"
#include "fsworker/reader/locate.h"
#include "fsworker/reader/lookalike.h"
#include "fsworker/reader/operations.h"
#include "fsworker/reader/withholding.h"
#include "ipc/digest.h"
#include "ipc/shown.h"
#include "policy/budget.h"
#include "policy/scan/secrets.h"

namespace fsworker {
namespace {

using ipc::NodeType;
using Prepared = ipc::FromWorker::Prepared::Builder;

void recordChange(const Place& place, const Node& before, const Node& after, Prepared result) {
  auto change = result.initChange();
  change.setPath(ipc::bytes(place.path.text()));
  before.write(change.initBefore());
  after.write(change.initAfter());
  auto folders = change.initNewFolders(ipc::count(place.missingFolders));
  for (unsigned i = 0; i < folders.size(); ++i) {
    folders.set(i, ipc::bytes(place.missingFolders[i].text()));
  }
}

void recordLines(const Node& before, const Node& after, Prepared result) {
  const std::vector<policy::LineChange> changes = changesToShow(before.bytes, after.bytes);
  auto lines = result.initLines(ipc::count(changes));
  for (unsigned i = 0; i < lines.size(); ++i) {
    lines[i].setBeforeStart(static_cast<uint32_t>(changes[i].before.start));
    lines[i].setBeforeEnd(static_cast<uint32_t>(changes[i].before.end));
    lines[i].setAfterStart(static_cast<uint32_t>(changes[i].after.start));
    lines[i].setAfterEnd(static_cast<uint32_t>(changes[i].after.end));
  }
}

void recordMasks(const Node& before, Prepared result) {
  const std::vector<policy::Secret> secrets = policy::findSecrets(before.bytes);
  auto masks = result.initMasks(ipc::count(secrets));
  for (unsigned i = 0; i < masks.size(); ++i) {
    masks[i].setOffset(static_cast<uint32_t>(secrets[i].offset));
    masks[i].setSize(static_cast<uint32_t>(secrets[i].size));
    masks[i].setRule(ipc::bytes(secrets[i].rule));
  }
}

/// What a place holds, as the agent knows it.
struct Seen {
  Seen(const Workspace& workspace, const Place& place, Node onDisk)
      : node(std::move(onDisk)),
        veil(node.type == NodeType::FILE ? veilOver(workspace, place.path, node.bytes) : Veil()) {
    if (veil.replaces()) node = Node::file(std::move(veil.shown), node.mode);
  }

  Node node;
  Veil veil;
};

// The log goes to the relay, where a file's true hash would let anybody guess at its secret.
std::string disguisedHash(const Workspace& workspace, const Node& node) {
  return ipc::contentHash(workspace.standInKey + node.hash);
}

void propose(const Workspace& workspace, const Place& place, const Seen& seen, const Node& after,
             Prepared result) {
  const auto& [before, veil] = seen;
  requireRestorable(workspace, place, after.bytes,
                    veil.withholds ? "" : std::string_view(before.bytes), veil.standIns);
  recordChange(place, before, after, result);
  result.setConfidential(veil.withholds || workspace.access.allows(place.path) ||
                         !policy::findSecrets(after.bytes, 1).empty());
  if (!veil.withholds) {
    recordLines(before, after, result);
    ipc::fill(result.initStandIns(ipc::count(veil.standIns)), veil.standIns);
    return Assessment::ofChange(place, before, after).write(result.initRisk());
  }
  result.setSecret(ipc::bytes(veil.cause));
  result.getChange().getBefore().setShownHash(ipc::bytes(disguisedHash(workspace, before)));
  recordMasks(before, result);
  // Scored as a new file, or the score would tell a right guess at one of its lines.
  Assessment::ofChange(place, {.type = before.type}, after).write(result.initRisk());
}

// The target is named only if the agent could have read it through the link.
[[noreturn]] void refuseLink(const Workspace& workspace, const Place& link) {
  Place target;
  if (!succeeds([&] { target = resolveToRead(workspace, link.shown); })) {
    refuse(Reason::WrongType,
           "{} is a link that leads to nothing in reach; delete it to use its name", link.shown);
  }
  refuse(Reason::WrongType, "{0} is a link to {1}; change {1} instead", link.shown,
         target.path.text());
}

Node fileToOverwrite(const Workspace& workspace, const Located& located) {
  const auto& [place, fetched] = located;
  if (fetched) return Node::file(std::string(fetched->bytes), fetched->mode);
  if (place.type == NodeType::LINK) refuseLink(workspace, place);
  requireFile(place);
  return Node::at(workspace, place);
}

void prepareWrite(const Workspace& workspace, const Located& located, std::string_view bytes,
                  Prepared result) {
  const Place& place = located.place;
  enforce(policy::checkFileSize(place.shown, bytes.size(), workspace.maxFileSize));
  if (place.type == NodeType::ABSENT) {
    return propose(workspace, place, {workspace, place, {}},
                   Node::file(std::string(bytes), DEFFILEMODE), result);
  }
  const Seen before(workspace, place, fileToOverwrite(workspace, located));
  propose(workspace, place, before,
          Node::file(std::string(bytes), before.node.mode & kFileModeBits), result);
}

void prepareEdit(const Workspace& workspace, const Located& located,
                 capnp::List<ipc::Action::Edit>::Reader edits, Prepared result) {
  const Place& place = located.place;
  const Seen before(workspace, place, fileToOverwrite(workspace, located));
  // Whether an edit matches would tell what the file holds.
  if (!located.fetched || located.fetched->hasOtherNames) {
    enforce(checkHardLinks(workspace, place.path));
  }
  if (before.veil.withholds) enforce(policy::withheld(place.path.text(), before.veil.cause));
  std::string edited = applyEdits(before.node.bytes, edits, place.shown, workspace.maxFileSize);
  propose(workspace, place, before, Node::file(std::move(edited), before.node.mode & kFileModeBits),
          result);
}

void prepareFolder(const Workspace& workspace, Place place, Prepared result) {
  if (place.type == NodeType::ABSENT) {
    return propose(workspace, place, {workspace, place, {}}, {NodeType::FOLDER, ACCESSPERMS},
                   result);
  }
  if (place.type == NodeType::LINK)
    succeeds([&] { place = resolveToRead(workspace, place.shown); });
  if (place.type != NodeType::FOLDER) {
    refuse(Reason::Exists, "{} already exists, and is not a folder; choose another name",
           place.shown);
  }
  const Node folder = Node::at(workspace, place);
  propose(workspace, place, {workspace, place, folder}, folder, result);
}

// At its destination, --allow would serve the file unscanned, and a hard link might pass for a
// package's.
void requireNotUnveiled(const Workspace& workspace, const Move& move, const std::string& below) {
  const auto from = policy::RelativePath::parse(std::string(move.source.path.text()) + below);
  const auto to = policy::RelativePath::parse(std::string(move.destination.path.text()) + below);
  enforce(checkHardLinks(workspace, from));
  if (!workspace.access.allows(to) || workspace.access.allows(from)) return;
  const Veil veil =
      veilOver(workspace, from, readWhole(workspace, resolveToRead(workspace, from.text())));
  if (veil.cause.empty()) return;
  enforce(policy::Refusal{
      Reason::Withheld,
      fmt::format("Access blocked: {} holds a secret, which would not be hidden as {}. Choose "
                  "another name",
                  from.text(), to.text()),
      veil.cause});
}

void prepareMove(const Workspace& workspace, const Move& move, Prepared result) {
  if (move.source.type == NodeType::FILE) requireNotUnveiled(workspace, move, "");
  for (const Move::Item& item : move.carried) {
    if (item.type == NodeType::FILE) requireNotUnveiled(workspace, move, '/' + item.path);
  }
  Node moved = Node::at(workspace, move.source);
  const Seen seen(workspace, move.source, moved);
  moved.bytes.clear();
  recordChange(move.destination, moved, moved, result);
  if (!seen.veil.cause.empty()) {
    const std::string hash = seen.veil.withholds ? disguisedHash(workspace, moved) : seen.node.hash;
    result.getChange().getBefore().setShownHash(ipc::bytes(hash));
    result.getChange().getAfter().setShownHash(ipc::bytes(hash));
  }
  Assessment::ofMove(workspace, move).write(result.initRisk());
  result.getChange().setFrom(ipc::bytes(move.source.path.text()));
  move.writeCarried(result.getChange());
}

void prepareRemove(const Workspace& workspace, const Place& place, Prepared result) {
  if (place.type == NodeType::ABSENT) enforce(policy::doesNotExist(place.shown));
  if (place.path.isRoot())
    refuse(Reason::BadRequest, "The project itself cannot be deleted; delete what it holds");
  if (place.type == NodeType::FOLDER &&
      Contents(workspace, openFolder(place.node), Entry::of(workspace, place)).size() > 0) {
    enforce(notEmpty(place.shown));
  }
  propose(workspace, place, {workspace, place, Node::at(workspace, place)}, {}, result);
}

}  // namespace

void prepare(const Workspace& workspace, Source& source, ipc::Action::Reader action,
             Prepared result) {
  const std::string_view asked = ipc::view(action.getPath());
  const auto resolve = [&](NodeType type) { return resolveToChange(workspace, asked, type); };
  if (action.isWrite() || action.isMakeFolder()) requireNoTwin(workspace, source, asked);
  if (action.isMove()) requireNoTwin(workspace, source, ipc::view(action.getMove()), asked);
  switch (action.which()) {
    case ipc::Action::WRITE:
      return prepareWrite(workspace, locateToOverwrite(workspace, source, asked),
                          ipc::view(action.getWrite()), result);
    case ipc::Action::EDIT:
      return prepareEdit(workspace, locateToOverwrite(workspace, source, asked), action.getEdit(),
                         result);
    case ipc::Action::MAKE_FOLDER:
      return prepareFolder(workspace, resolve(NodeType::FOLDER), result);
    case ipc::Action::MOVE:
      return prepareMove(
          workspace, Move::check(workspace, resolve(NodeType::ABSENT), ipc::view(action.getMove())),
          result);
    case ipc::Action::REMOVE:
      return prepareRemove(workspace, resolve(NodeType::ABSENT), result);
    default:
      refuse(Reason::BadRequest, "The call is not a change");
  }
}

}  // namespace fsworker
