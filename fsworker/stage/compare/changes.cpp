#include "fsworker/stage/compare/changes.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fsworker/paths/files.h"
#include "fsworker/paths/refusals.h"
#include "fsworker/stage/compare/ignoring.h"
#include "fsworker/stage/compare/merge.h"
#include "fsworker/stage/compare/renames.h"
#include "fsworker/stage/compare/stand_ins.h"
#include "fsworker/stage/followed.h"
#include "ipc/bytes.h"
#include "policy/hidden_names.h"
#include "policy/letter_case.h"
#include "policy/lines.h"

namespace fsworker {
namespace {

using ipc::NodeType;

// This much is kept as it was compared, so that it can be shown and land whatever the agent does
// meanwhile. The rest is read again, and waits if it has changed.
constexpr size_t kMaxKept = size_t{32} << 20;

constexpr std::string_view kNeverSeen = "the project has one of that name that the agent never saw";

Version versionOf(const std::optional<struct stat>& status, const auto& contentOf) {
  if (!status) return {};
  if (!S_ISREG(status->st_mode) && !S_ISLNK(status->st_mode)) return {.mode = status->st_mode};
  const Opened content = contentOf();
  return Version::read(content.status.st_mode, content.bytes);
}

bool isReserved(const RelativePath& path) {
  return policy::isReservedName(policy::foldCase(path.name()));
}

bool isPlain(const Version& version) {
  return version.isFile() || version.isLink();
}

bool takesBackSave(const Stage& stage, const StageChange& change) {
  if (!change.sides.base.isFile()) return false;
  const std::vector<Extent> versions = followedAt(stage.layers(), change.from);
  if (versions.empty()) return false;
  // What has landed since is the agent's own, so it must be lacking from the newest save too.
  const Sides sinceSave{Version::read(S_IFREG, versions.back()), change.sides.stage};
  return std::any_of(versions.begin(), versions.end() - 1, [&](const Extent& bytes) {
    const Version earlier = Version::read(S_IFREG, bytes);
    return takesBack(change.sides, earlier) && takesBack(sinceSave, earlier);
  });
}

void countLines(const Sides& sides, const Proposal& proposal,
                ipc::Comparison::Difference::Builder out) {
  for (const auto& [old, now] : proposal.edits) {
    out.setRemoved(out.getRemoved() +
                   static_cast<uint32_t>(policy::countLines(linesOf(sides.project.bytes, old))));
    out.setAdded(out.getAdded() +
                 static_cast<uint32_t>(policy::countLines(linesOf(proposal.after.bytes, now))));
  }
}

void describe(const StageChange& change, const Proposal& proposal,
              ipc::Comparison::Difference::Builder out) {
  const Version& before = change.sides.project;
  out.setFrom(ipc::bytes(change.from.text()));
  out.setPath(ipc::bytes(change.path.text()));
  before.writeTo(out.initBefore());
  proposal.after.writeTo(out.initAfter());
  out.setOldSize(before.size);
  out.setNewSize(proposal.after.size);
  out.setIsText(before.isText && proposal.after.isText);
  countLines(change.sides, proposal, out);
  out.setMerged(proposal.merged);
  out.setConflict(ipc::bytes(proposal.conflict));
  out.setBarred(ipc::bytes(change.barred));
  out.setImplied(change.implied);
  out.setEntries(change.entries);
  out.setValuesPutBack(
      static_cast<uint32_t>(policy::countStandIns(proposal.after.bytes, before.standIns)));
}

}  // namespace

StageChange StageChange::read(const Stage& stage, const Workspace& project,
                              const RelativePath& from, const RelativePath& path) {
  StageChange change{from, path};
  auto& [base, staged, current] = change.sides;
  const Record record = stage.recordOf(from);
  const auto status = statusBeneath(project.root, from);
  staged = versionOf(stage.layers().statusOf(path), [&] { return stage.layers().contentOf(path); });
  current = versionOf(status, [&] { return Opened::beneath(project.root, from); });
  if (record.kind == Record::Copied) {
    base = Version::read(record.mode, stage.baseOf(record));
  } else if (record.kind == Record::Linked || record.kind == Record::Large) {
    change.baseIsLost = !status || !Stamp::of(*status).hasSizeAndTimeOf(record.project);
    base = change.baseIsLost ? Version{.mode = record.mode, .isText = false} : current;
  } else if (record.isFolder()) {
    base.mode = S_IFDIR;
  }
  const bool isSpecial = current.exists() && current.type() == NodeType::ABSENT;
  change.neverSeen =
      isSpecial || (current.exists() && !record.wasSeen()) ||
      (record.kind == Record::Copied && !veilProjectsSide(stage, from, change.sides));
  return change;
}

std::optional<StageChange> StageChange::whole(const Stage& stage, const Workspace& project) const {
  if (!bytesDropped) return *this;
  std::optional<StageChange> again;
  unhindered([&] {
    Sides now = read(stage, project, from, path).sides;
    if (!barred.empty() && neverSeen) now.project = {};
    if (now.base.mark() != sides.base.mark() || now.stage.mark() != sides.stage.mark() ||
        now.project.mark() != sides.project.mark()) {
      return false;
    }
    again = *this;
    again->sides = std::move(now);
    again->bytesDropped = false;
    return true;
  });
  return again;
}

class StageChanges::Finder {
 public:
  Finder(StageChanges& found, const Stage& stage, const Workspace& project,
         const ReviewNotes& notes, Terms terms)
      : found_(found),
        stage_(stage),
        project_(project),
        notes_(notes),
        countsIgnored_(terms.getCountsIgnored()),
        ignoring_(stage, notes, terms) {}

  void run() {
    stage_.forEachDifference([this](const RelativePath& folder) { return enters(folder); },
                             [this](const Difference& difference) { visit(difference); });
    const std::vector<RelativePath> ignored = addMovedToIgnored();
    pairRenames();
    for (const RelativePath& path : ignored) {
      StageChange& change = changes_.at(path);
      change.isIgnored = true;
      if (change.from == path) changes_.erase(path);
    }
    settleFolders();
    for (auto& [path, change] : changes_) makeRoomFor(change);
    for (auto& [path, change] : changes_) found_.waiting.push_back(std::move(change));
  }

 private:
  bool enters(const RelativePath& folder) {
    return !(stray_ && stray_->contains(folder)) && (countsIgnored_ || !ignoring_.skips(folder));
  }

  void visit(const Difference& it) {
    const mode_t mode = it.now ? it.now->st_mode : it.base.mode;
    const bool isFolder = it.now ? S_ISDIR(mode) : it.base.isFolder();
    if (isReserved(it.path)) {
      if (!statusBeneath(project_.root, it.path))
        addStray(it.path, "it is not the agent's to make");
    } else if (const auto ignored = ignoring_.ignoredAt(it.path, isFolder)) {
      const bool whole = isFolder || *ignored != it.path;
      Ignored& sum = found_.ignored_[whole ? *ignored : it.path.parent()];
      sum = {sum.files + (isFolder ? 0 : 1), whole};
      occupy(it.path);
    } else if (it.now && typeOf(mode) == NodeType::ABSENT) {
      addStray(it.path, "a FIFO, socket or device");
      stray_ = it.path;
    } else if (it.unreadable || !unhindered([&] { return add(it.path); })) {
      const Version unread{.mode = it.path.isRoot() || isFolder ? S_IFDIR : mode};
      changes_[it.path] = {.from = it.path,
                           .path = it.path,
                           .sides = {.stage = unread},
                           .barred = "it cannot be read"};
    } else if (it.now && S_ISREG(mode) && (mode & (S_ISUID | S_ISGID)) != 0) {
      found_.strays_.emplace_back(it.path, "its set-ID bit");
    }
  }

  void addStray(const RelativePath& path, std::string_view what) {
    found_.strays_.emplace_back(path, what);
    occupy(path);
  }

  bool add(const RelativePath& path) {
    StageChange change = StageChange::read(stage_, project_, path, path);
    auto& [base, staged, current] = change.sides;
    change.baseIsLost |= says(notes_.contested, path.text(), current.mark());
    const bool isLeftOut = stage_.recordOf(path).kind == Record::LeftOut;
    // This is what a --mount of a hidden file leaves in the stage, and it could never land.
    const bool isMountPoint = isLeftOut && staged.isFile() && staged.size == 0;
    const bool isMoot = change.neverSeen
                            ? (isMountPoint || current.hasContentOf(staged)) && current.exists()
                            : changesNothing(current, change.propose().after);
    if (change.neverSeen && !isMoot) {
      change.barred = kNeverSeen;
      current = {};
      change.baseIsLost = false;
    }
    keepOrDropBytes(change, isMoot);
    if (!isMoot) {
      changes_.emplace(path, std::move(change));
    } else if (!isLeftOut) {
      found_.moot.push_back(std::move(change));
    }
    return true;
  }

  void keepOrDropBytes(StageChange& change, bool isMoot) {
    auto& [base, staged, current] = change.sides;
    const size_t size = base.bytes.size() + staged.bytes.size() + current.bytes.size();
    change.bytesDropped = isMoot || (size > 0 && kept_ + size > kMaxKept && !staged.isLink());
    if (!change.bytesDropped) kept_ += size;
    for (Version* version : {&base, &staged, &current}) {
      if (change.bytesDropped) std::string().swap(version->bytes);
    }
  }

  // A move to an ignored name must not land as a bare deletion. `mv` keeps the inode, and a copy in
  // a build's output has another. A base that has landed has no inode to go by.
  std::vector<RelativePath> addMovedToIgnored() {
    std::set<uint64_t> inodes;
    std::set<uint64_t> sizes;
    for (const auto& [path, change] : changes_) {
      if (!isPlain(change.sides.base) || change.sides.stage.exists()) continue;
      const uint64_t inode = stage_.recordOf(path).staged.inode;
      inode != 0 ? inodes.insert(inode) : sizes.insert(change.sides.base.size);
    }
    sizes.erase(0);
    std::vector<RelativePath> found;
    if (inodes.empty() && sizes.empty()) return found;
    const auto consider = [&](const Difference& it) {
      if (!it.now || S_ISDIR(it.now->st_mode) || it.base.wasSeen() || isReserved(it.path)) return;
      if (!inodes.contains(it.now->st_ino) && !sizes.contains(it.now->st_size)) return;
      if (!ignoring_.ignoredAt(it.path, false) || typeOf(it.now->st_mode) == NodeType::ABSENT)
        return;
      if (unhindered([&] { return add(it.path); }) && changes_.contains(it.path)) {
        found.push_back(it.path);
      }
    };
    stage_.forEachDifference([](const RelativePath&) { return true; }, consider);
    return found;
  }

  RenameEnd endOf(const StageChange& change, Version Sides::*side) const {
    const Version& version = change.sides.*side;
    const auto text = [this, &change, side] {
      const bool isText = (change.sides.*side).isFile() && (change.sides.*side).isText;
      const auto whole = isText ? change.whole(stage_, project_) : std::nullopt;
      return whole ? (whole->sides.*side).bytes : "";
    };
    return {change.path.name(), fmt::format("{} {}", version.isLink(), version.hash),
            version.size == 0, text};
  }

  void pairRenames() {
    std::vector<StageChange*> sources;
    std::vector<StageChange*> targets;
    std::vector<RenameEnd> gone;
    std::vector<RenameEnd> come;
    for (auto& [path, change] : changes_) {
      const auto& [base, staged, current] = change.sides;
      if (isPlain(base) && !staged.exists() && current.type() == base.type() &&
          !change.baseIsLost) {
        sources.push_back(&change);
        gone.push_back(endOf(change, &Sides::base));
      } else if (!base.exists() && isPlain(staged) && !staged.hash.empty()) {
        targets.push_back(&change);
        come.push_back(endOf(change, &Sides::stage));
      }
    }
    for (const Rename& rename : findRenames(gone, come)) {
      StageChange& source = *sources[rename.gone];
      StageChange& target = *targets[rename.come];
      target.from = source.path;
      target.sides.base = std::move(source.sides.base);
      target.sides.project = std::move(source.sides.project);
      target.bytesDropped |= source.bytesDropped;
      target.neverSeen = false;
      changes_.erase(target.from);
    }
  }

  void occupy(RelativePath path) {
    while (!path.isRoot() && occupied_.insert(path = path.parent()).second) continue;
  }

  // From the bottom up. A folder is listed only if nothing below it is.
  void settleFolders() {
    for (const auto& [path, change] : changes_) {
      if (change.from != path) occupy(change.from);
    }
    for (auto next = changes_.end(); next != changes_.begin();) {
      StageChange& change = (--next)->second;
      const auto& [base, staged, current] = change.sides;
      const bool isOccupied = occupied_.contains(change.path);
      if (current.isFolder()) change.entries = entriesOf(change.path);
      const bool isRemoved = base.isFolder() && current.isFolder() && !staged.exists();
      if (isRemoved && !isOccupied && change.entries > 0) {
        found_.moot.push_back(std::move(change));
        next = changes_.erase(next);
        continue;
      }
      const bool isMade = staged.isFolder() && !base.exists() && change.barred.empty();
      change.implied = isOccupied && (isRemoved || isMade);
      occupy(change.path);
    }
  }

  uint64_t entriesOf(const RelativePath& folder) const {
    uint64_t entries = UINT64_MAX;
    unhindered([&] {
      entries = namesIn(openBeneath(project_.root, folder, O_RDONLY | O_DIRECTORY)).size();
      return true;
    });
    return entries;
  }

  // The buyer may have removed or replaced a folder that the agent left alone.
  void makeRoomFor(StageChange& change) {
    if (!change.sides.stage.exists() || !change.barred.empty()) return;
    for (RelativePath above = change.path.parent(); !above.isRoot(); above = above.parent()) {
      if (changes_.contains(above)) continue;
      const auto status = statusBeneath(project_.root, above);
      if (status && S_ISDIR(status->st_mode)) return;
      if (status) {
        change.barred = fmt::format("{} is no longer a folder in the project", above.text());
        return;
      }
      const auto staged = stage_.layers().statusOf(above);
      const Version folder{.mode = S_IFDIR | (staged ? staged->st_mode & ACCESSPERMS : 0)};
      changes_[above] = {.from = above, .path = above, .sides = {.stage = folder}, .implied = true};
    }
  }

  StageChanges& found_;
  const Stage& stage_;
  const Workspace& project_;
  const ReviewNotes& notes_;
  const bool countsIgnored_;
  Ignoring ignoring_;
  std::map<RelativePath, StageChange> changes_;
  /// The folders below which something differs.
  std::set<RelativePath> occupied_;
  /// The latest; the project keeps all that it has there.
  std::optional<RelativePath> stray_;
  size_t kept_ = 0;
};

StageChanges::StageChanges(const Stage& stage, const Workspace& project, const ReviewNotes& notes,
                           Terms terms) {
  Finder(*this, stage, project, notes, terms).run();
  for (const RelativePath& path : stage.unsynced().setAside()) {
    strays_.emplace_back(path, "a reboot found it unsynced, so it is in the stage's data/aside");
  }
  // The stager may have been killed before it had synced, and a reboot would then set these aside.
  if (!waiting.empty() || !ignored_.empty()) succeeds([&] { stage.unsynced().flush(); });
}

void StageChanges::writeTo(ipc::Comparison::Builder comparison, const Stage& stage,
                           const Workspace& project, const ReviewNotes& notes, Flags& flags) {
  for (const StageChange& change : waiting) {
    if (change.sides.stage.isLink()) flags.addLink(change.path, change.sides.stage.bytes);
  }
  auto differences = comparison.initDifferences(ipc::count(waiting));
  for (unsigned i = 0; i < differences.size(); ++i) {
    StageChange& change = waiting[i];
    const bool isJudged = unhindered([&] {
      const std::optional<StageChange> whole = change.whole(stage, project);
      if (!whole) return false;
      const Proposal proposal = whole->propose();
      auto reasons = flags.of({change.from, change.path, whole->sides.project, proposal});
      if (changesLineOfStandIn(whole->sides, proposal))
        reasons.emplace_back(policy::kChangesStandIn);
      if (takesBackSave(stage, *whole))
        reasons.emplace_back("it takes back what you saved during the run");
      if (change.barred.empty()) change.barred = objectionTo(stage, *whole, proposal.after);
      if (change.isIgnored) reasons.emplace_back("it moves a file to a name that is ignored");
      describe(*whole, proposal, differences[i]);
      differences[i].setBarred(ipc::bytes(change.barred));
      ipc::fill(differences[i].initFlags(ipc::count(reasons)), reasons);
      return true;
    });
    if (!isJudged) {
      change = {.from = change.path,
                .path = change.path,
                .sides = {.stage = {.mode = S_IFREG}},
                .barred = "it is changing"};
      describe(change, change.propose(), differences[i]);
    }
    differences[i].setUnseen(!change.implied && isUnseen(change, notes));
    differences[i].setHeld(notes.held.contains(change.path.text()) ||
                           notes.held.contains(change.from.text()));
  }
  auto ignored = comparison.initIgnored(ipc::count(ignored_));
  for (unsigned i = 0; const auto& [folder, sum] : ignored_) {
    ignored[i].setFolder(ipc::bytes(folder.text()));
    ignored[i].setFiles(sum.files);
    ignored[i++].setWhole(sum.whole);
  }
  auto strays = comparison.initStrays(ipc::count(strays_));
  for (unsigned i = 0; const auto& [path, what] : strays_) {
    strays[i].setPath(ipc::bytes(path.text()));
    strays[i++].setWhat(ipc::bytes(what));
  }
}

bool isUnseen(const StageChange& change, const ReviewNotes& notes) {
  const auto shown = notes.shown.find(change.path.text());
  if (shown != notes.shown.end()) return shown->second != change.mark();
  return std::ranges::any_of(notes.shownPlaces, [&](const auto& place) {
    return RelativePath::parse(place.first).contains(change.path);
  });
}

}  // namespace fsworker
