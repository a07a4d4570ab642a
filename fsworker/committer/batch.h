#pragma once

#include <functional>
#include <span>
#include <vector>

#include "fsworker/committer/commit.h"

namespace fsworker {

/// Changes that are committed together, each with an outcome of its own. Destroying it frees the
/// files that they replaced, which can wait until the reply is sent.
class Batch {
 public:
  Batch(const Site& site, capnp::List<ipc::Change>::Reader changes);
  Batch(const Batch&) = delete;

  void writeTo(capnp::List<ipc::FromCommitter::Outcome>::Builder field) const;

 private:
  struct Member {
    ipc::Change::Reader change;
    Outcome outcome;
    std::optional<Commit> commit;
  };

  using Members = std::span<Member>;

  static void prepare(const Site& site, Members members);
  static void forEachLive(Members members, const std::function<void(Member&)>& step);

  std::vector<Member> members_;
};

/// While it lives, no other session's committer changes this project.
class ProjectLock {
 public:
  /// Throws Refused if its turn does not come.
  explicit ProjectLock(const Workspace& workspace);

 private:
  ipc::Fd folder_;
};

}  // namespace fsworker
