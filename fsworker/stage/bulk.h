#pragma once

#include <set>
#include <utility>

#include "fsworker/stage/sieve.h"
#include "ipc/thread_team.h"

namespace fsworker {

/// Fills a stage's lower layer with hard links to the project's files, while nothing is mounted.
class Bulk {
 public:
  /// No link can cross from one mount to another, so the last two are folders of the host's own
  /// mount. Only Landlock keeps them from leading further. `project` must outlive it.
  Bulk(const ipc::Fd& project, ipc::Fd hostProject, const ipc::Fd& hostStage);

  /// Copies a file that cannot be linked.
  void link(const RelativePath& path) const;

  void remove(const RelativePath& path) const;

  struct Terms {
    Manifest& manifest;
    const Sieve& sieve;
    const ipc::ThreadTeam& team;
    bool doubtsAll;
    std::function<void()> onFile;
  };

  /// Brings a dependency folder up to date. A folder whose stamp is unchanged has the same files.
  /// What was written locally is scanned and copied, and the rest is linked.
  void mirror(const RelativePath& folder, const Terms& terms) const;

  /// The files that it has copied since the last call. They are not synced.
  std::vector<RelativePath> takeCopies() const { return std::exchange(copies_, {}); }

 private:
  using Folders = std::set<RelativePath>;

  Folders findStale(const RelativePath& top, const Terms& terms) const;
  void mirror(const RelativePath& folder, const Folders& stale, const Terms& terms) const;
  void mirrorEntries(const RelativePath& folder, const Folders& stale, const Terms& terms) const;
  void copyScanned(const ipc::Fd& to, const RelativePath& path, const Terms& terms) const;
  void placeDraft(const ipc::Fd& to, const RelativePath& path) const;
  void linkIn(const ipc::Fd& from, const ipc::Fd& to, const RelativePath& path,
              const struct stat& status) const;

  const ipc::Fd& project_;
  ipc::Fd hostProject_;
  ipc::Fd data_;
  ipc::Fd lower_;
  uid_t user_;
  gid_t group_;
  mutable std::vector<RelativePath> copies_;
};

}  // namespace fsworker
