#pragma once

#include "policy/confine/bwrap.h"
#include "supervisor/project.h"

namespace supervisor {

/// The walls around one of a session's helpers.
class Sandbox : public policy::Bwrap {
 public:
  /// A bwrap that lies inside the project, where an agent may have put it, is never used.
  explicit Sandbox(const Project& project);

  /// The host's network, and the files that name lookup and TLS need.
  void shareNetwork();

  /// The project at /workspace, with mounts over what `access` hides at its top level.
  void shareProject(const Project& project, const policy::Access& access, bool writable);
};

}  // namespace supervisor
