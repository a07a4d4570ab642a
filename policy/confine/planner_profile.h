#pragma once

#include "policy/confine/confine.h"

namespace policy {

/// The walls of a command from its first moment. It narrows them with confine() before a session.
struct Planner {
  /// It can read all that its user can, and write only these, where the kernel has Landlock.
  std::vector<PathGrant> writable;
  /// What it executes stays behind the same walls.
  bool executes = false;
  /// It may use IP sockets, and then no Unix socket but a pair.
  bool listens = false;
};

/// Proof that those are up.
class Planning {
  friend Planning confinePlanner(const Planner&);
  explicit Planning() = default;
};

Planning confinePlanner(const Planner& planner);

}  // namespace policy
