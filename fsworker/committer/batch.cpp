#include "fsworker/committer/batch.h"

#include <poll.h>
#include <sys/file.h>

#include <algorithm>
#include <chrono>

#include "fsworker/paths/files.h"
#include "fsworker/paths/refusals.h"
#include "ipc/bytes.h"

namespace fsworker {
namespace {

constexpr std::chrono::seconds kLongestWait{20};

}  // namespace

// Any program can take this lock, so the wait has an end.
ProjectLock::ProjectLock(const Workspace& workspace) : folder_(openFolder(workspace.root)) {
  const auto end = std::chrono::steady_clock::now() + kLongestWait;
  while (flock(folder_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) ipc::throwErrno("lock the project");
    if (std::chrono::steady_clock::now() > end) {
      throw policy::Refused(
          {Reason::QueueFull,
           "Nothing was written: another program has locked the project. Try again later",
           "another program has locked the project's folder"});
    }
    poll(nullptr, 0, 1);
  }
}

Batch::Batch(const Site& site, capnp::List<ipc::Change>::Reader changes)
    : members_(changes.size()) {
  for (unsigned i = 0; i < changes.size(); ++i) members_[i].change = changes[i];
  std::optional<ProjectLock> lock;
  try {
    lock.emplace(site.workspace);
  } catch (const std::exception&) {
    for (Member& it : members_) it.outcome.refusal = currentRefusal(ipc::view(it.change.getPath()));
  }
  // The disk takes the new bytes and the undo data at once. A new folder would be a change already.
  const auto rest = std::ranges::find_if(
      members_, [](const Member& it) { return it.change.getNewFolders().size() > 0; });
  prepare(site, {members_.begin(), rest});
  if (!site.supervisor.letsProceed()) {
    forEachLive(members_, [](Member&) { refuse(Reason::Cancelled, "The change was called off"); });
  }
  prepare(site, {rest, members_.end()});

  Commit::SyncedFolders synced;
  forEachLive(members_, [](Member& it) { it.commit->takeName(); });
  for (const Member& it : members_) {
    // Another may have landed in a folder that a refused one made.
    if (it.outcome.refusal && it.commit && it.commit->madeFolders())
      succeeds([&] { it.commit->syncNames(synced); });
  }
  forEachLive(members_, [&](Member& it) { it.commit->syncNames(synced); });
  forEachLive(members_, [](Member& it) { it.commit->confirm(); });
  // Last first, since a later one may have worked in a new folder of an earlier one's.
  for (auto it = members_.rbegin(); it != members_.rend(); ++it) {
    if (it->outcome.refusal) it->commit.reset();
  }
}

void Batch::prepare(const Site& site, Members members) {
  forEachLive(members, [&](Member& it) { it.commit.emplace(site, it.change, it.outcome); });
  if (members.size() > 1) forEachLive(members, [](Member& it) { it.commit->startSync(); });
  forEachLive(members, [](Member& it) { it.commit->syncBytes(); });
}

void Batch::forEachLive(Members members, const std::function<void(Member&)>& step) {
  for (Member& member : members) {
    try {
      if (!member.outcome.refusal) step(member);
    } catch (const ipc::ProtocolError&) {
      throw;
    } catch (const std::exception& error) {
      const std::string_view path = ipc::view(member.change.getPath());
      // Any other reason would say "nothing happened".
      member.outcome.refusal =
          member.commit && member.commit->isUnderWay()
              ? policy::Refusal{Reason::IoError, fmt::format("{}: {}", path, error.what())}
              : currentRefusal(path);
      if (member.commit) member.commit->dropTemp();
    }
  }
}

void Batch::writeTo(capnp::List<ipc::FromCommitter::Outcome>::Builder field) const {
  for (unsigned i = 0; i < field.size(); ++i) members_[i].outcome.writeTo(field[i]);
}

}  // namespace fsworker
