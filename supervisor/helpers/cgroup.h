#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "policy/confine/confine.h"
#include "supervisor/settings/resources.h"

namespace supervisor {

/// A cgroup of our own making, removed with this object: so it must outlive what runs in it.
class Cgroup {
 public:
  /// Throws the reason if this user cannot have all the caps enforced. Also removes the cgroups of
  /// sessions that were killed. In a unit with Delegate=yes, call it before starting any child
  /// but the launcher.
  explicit Cgroup(const Resources& resources, pid_t launcher = 0);

  Cgroup(Cgroup&&) noexcept;
  Cgroup& operator=(Cgroup&&) noexcept;
  ~Cgroup();

  /// A process with one thread enters by writing "0" to each of these, before it changes user.
  std::vector<int> doors() const;

  /// Through an open door, any process of this user's can be put in. Close them after the fork.
  void closeDoors();

  /// Whether the kernel says that this process is inside, and that the caps stand.
  bool holds(pid_t process) const;

  /// What a confined process needs to remove it.
  std::vector<policy::PathGrant> grants() const;

 private:
  class Branch;

  /// One in each hierarchy.
  std::vector<Branch> branches_;
};

}  // namespace supervisor
