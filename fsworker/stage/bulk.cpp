#include "fsworker/stage/bulk.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "fsworker/paths/dependencies.h"
#include "fsworker/paths/files.h"
#include "fsworker/stage/editor.h"

namespace fsworker {
namespace {

// Folders, and the files that were scanned, which a package manager rewrites in place.
void collectStamps(const Manifest& manifest, const RelativePath& folder,
                   std::vector<std::pair<RelativePath, const Record*>>& all) {
  for (const auto& [name, record] : manifest.in(folder)) {
    const bool isScanned = record.kind == Record::Linked ||
                           (record.kind == Record::LeftOut && record.project != Stamp());
    if (!isScanned && record.kind != Record::Mirrored) continue;
    all.emplace_back(folder / name, &record);
    if (!isScanned) collectStamps(manifest, RelativePath(all.back().first), all);
  }
}

bool isSameFile(const struct stat& one, const struct stat& other) {
  return (one.st_mode & kStagedModeBits) == (other.st_mode & kStagedModeBits) &&
         Stamp::of(one).hasSizeAndTimeOf(Stamp::of(other)) &&
         (one.st_ino == other.st_ino || one.st_dev != other.st_dev);
}

}  // namespace

Bulk::Bulk(const ipc::Fd& project, ipc::Fd hostProject, const ipc::Fd& hostStage)
    : project_(project),
      hostProject_(std::move(hostProject)),
      data_(openAt(hostStage, "data", O_PATH | O_DIRECTORY)),
      lower_(openAt(hostStage, "lower", O_PATH | O_DIRECTORY)),
      user_(geteuid()),
      group_(getegid()) {}

void Bulk::link(const RelativePath& path) const {
  const ipc::Fd from = openBeneath(hostProject_, path.parent(), O_PATH | O_DIRECTORY);
  linkIn(from, makeBeneath(lower_, path.parent()), path,
         statusOf(openBeneath(project_, path, O_PATH)));
}

void Bulk::linkIn(const ipc::Fd& from, const ipc::Fd& to, const RelativePath& path,
                  const struct stat& status) const {
  const std::string name = nameOf(path);
  // The overlay cannot copy up a file of another user or group.
  const bool isOwn = status.st_uid == user_ && status.st_gid == group_;
  if (isOwn && linkat(from.get(), name.c_str(), to.get(), name.c_str(), 0) == 0) return;
  // Nothing in the lower layer may be opened to write, as most of it is the project's.
  const Opened content = Opened::beneath(project_, path);
  removeIn(data_, Editor::kDraft);
  Editor::create(data_, Editor::kDraft, {.mode = content.status.st_mode}, content.bytes,
                 content.status.st_mtim);
  placeDraft(to, path);
}

void Bulk::placeDraft(const ipc::Fd& to, const RelativePath& path) const {
  ipc::check(renameat(data_.get(), Editor::kDraft, to.get(), nameOf(path).c_str()), path.text());
  copies_.push_back(path);
}

void Bulk::copyScanned(const ipc::Fd& to, const RelativePath& path, const Terms& terms) const {
  const auto [status, bytes] = Opened::beneath(project_, path);
  Record record{Record::Linked, status.st_mode & kStagedModeBits, Stamp::of(status)};
  removeIn(to, nameOf(path));
  removeIn(data_, Editor::kDraft);
  Editor::create(data_, Editor::kDraft, record, bytes, status.st_mtim,
                 terms.sieve.scanner(path, record.reason));
  if (!record.reason.empty()) {
    removeIn(data_, Editor::kDraft);
    const Veil veil =
        bytes.size < kMaxVeiled ? terms.sieve.veilOver(path, false, bytes.read()) : Veil();
    if (veil.replaces() && !veil.withholds) {
      Editor::create(data_, Editor::kDraft, record, Extent::holding(veil.shown), status.st_mtim);
    } else {
      record.kind = Record::LeftOut;
    }
  }
  if (record.kind == Record::Linked) placeDraft(to, path);
  // One that was applied has the agent's version above it, and a base.
  if (terms.manifest.of(path).kind != Record::Copied) terms.manifest.set(path, record);
}

void Bulk::remove(const RelativePath& path) const {
  const ipc::Fd parent = findBeneath(lower_, path.parent(), O_PATH | O_DIRECTORY);
  if (parent) removeIn(parent, nameOf(path));
}

void Bulk::mirror(const RelativePath& folder, const Terms& terms) const {
  const Folders stale = findStale(folder, terms);
  if (!stale.empty() || terms.doubtsAll) mirror(folder, stale, terms);
}

Bulk::Folders Bulk::findStale(const RelativePath& top, const Terms& terms) const {
  constexpr size_t kInTurn = 64;
  Record own = terms.manifest.of(top);
  if (own.kind != Record::Mirrored) return {top};
  std::vector<std::pair<RelativePath, const Record*>> all = {{top, &own}};
  collectStamps(terms.manifest, top, all);
  Folders stale;
  std::mutex mutex;
  std::atomic<size_t> next = 0;
  terms.team.runOnAll([&] {
    for (size_t i = 0; (i = next.fetch_add(kInTurn)) < all.size();) {
      for (const auto& [path, record] :
           std::span(all).subspan(i, std::min(kInTurn, all.size() - i))) {
        const auto status = statusAt(project_, std::string(path.text()));
        if (status && Stamp::of(*status) == record->project) continue;
        const std::lock_guard lock(mutex);
        stale.insert(record->isFolder() ? path : path.parent());
      }
    }
  });
  return stale;
}

void Bulk::mirror(const RelativePath& folder, const Folders& stale, const Terms& terms) const {
  if (terms.doubtsAll || stale.contains(folder) ||
      terms.manifest.of(folder).kind != Record::Mirrored) {
    const auto status = statusAt(project_, std::string(folder.text()));
    if (!status) return;
    const Stamp stamp = Stamp::ofSettled(*status);
    mirrorEntries(folder, stale, terms);
    return terms.manifest.set(folder, {Record::Mirrored, status->st_mode & kStagedModeBits, stamp});
  }
  for (const auto& [name, record] : terms.manifest.in(folder)) {
    if (record.kind != Record::Mirrored) continue;
    unhindered([&, &name = name] {
      mirror(folder / name, stale, terms);
      return true;
    });
  }
}

void Bulk::mirrorEntries(const RelativePath& folder, const Folders& stale,
                         const Terms& terms) const {
  const ipc::Fd from = openBeneath(project_, folder, O_RDONLY | O_DIRECTORY);
  const ipc::Fd onHost = openBeneath(hostProject_, folder, O_PATH | O_DIRECTORY);
  const ipc::Fd to = openFolder(makeBeneath(lower_, folder));
  const policy::Standing standing = terms.sieve.standingOf(folder, true);
  const std::vector<std::string> held = namesIn(to);
  std::set<std::string> gone(held.begin(), held.end());
  for (const auto& [name, record] : terms.manifest.in(folder)) gone.insert(name);

  const auto bring = [&](const RelativePath& path, const struct stat& status) {
    const std::string name = nameOf(path);
    const auto had = std::ranges::binary_search(held, name) ? statusIn(to, name) : std::nullopt;
    terms.onFile();
    if (S_ISREG(status.st_mode) && isWrittenLocally(path)) {
      const Record old = terms.manifest.of(path);
      if (old.project == Stamp::of(status) && !terms.doubtsAll) return true;
      if (old.kind != Record::Copied) terms.manifest.forget(path);
      copyScanned(to, path, terms);
      return true;
    }
    const bool isFolder = S_ISDIR(status.st_mode);
    const bool stays = had && (isFolder ? S_ISDIR(had->st_mode) : isSameFile(*had, status));
    if (had && !stays) removeIn(to, name);
    if (!stays && terms.manifest.of(path).kind != Record::Copied) terms.manifest.forget(path);
    if (isFolder) mirror(path, stale, terms);
    if (!isFolder && !stays) linkIn(onHost, to, path, status);
    return true;
  };
  for (const std::string& name : namesIn(from)) {
    const RelativePath path = folder / name;
    const auto status = statusIn(from, name);
    if (!status || typeOf(status->st_mode) == ipc::NodeType::ABSENT) continue;
    if (Sieve::isReserved(path)) continue;
    gone.erase(name);
    const bool isHidden =
        !terms.sieve.standingOf(path, standing, true).visible(S_ISDIR(status->st_mode));
    const bool isOther = terms.sieve.isOtherName(path, *status);
    if (!isHidden && !isOther && isWithinReach(path) &&
        unhindered([&] { return bring(path, *status); })) {
      continue;
    }
    removeIn(to, name);
    terms.manifest.forget(path);
    terms.manifest.set(path, {.kind = Record::LeftOut,
                              .mode = status->st_mode & kStagedModeBits,
                              .reason = isHidden  ? ""
                                        : isOther ? kOtherName
                                                  : kUnreadable});
  }
  for (const std::string& name : gone) {
    removeIn(to, name);
    terms.manifest.forget(folder / name);
  }
}

}  // namespace fsworker
