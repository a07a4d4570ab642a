#pragma once

#include <functional>

#include "ipc/fd.h"
#include "supervisor/launcher/requests.h"

namespace supervisor::launcher {

/// What the launcher has made of an order.
struct Launch {
  /// The program's path, then its arguments.
  Words words;
  /// As `NAME=VALUE`. It inherits none.
  Words environment;
  /// It shares the user's terminal and signals. Otherwise it has a session of its own.
  bool isInJob = false;
  /// It has a session of its own, but can be asked to stop as any program can.
  bool hearsSignals = false;
  /// For bwrap; see policy::guardStart().
  std::optional<int> gate;
  /// Runs in the new process, once that is in the order's namespaces. It may change the order's
  /// descriptors.
  std::function<void(Order&)> prepare;
  /// Runs last, in place of a program.
  std::function<void()> work;
  /// What must stay open until then.
  std::vector<ipc::Fd> held;
};

struct Spawned {
  pid_t id;
  ipc::Fd handle;
};

/// Returns at once. A process that cannot start says why on its descriptor 2, and exits with 1.
/// A sibling is a child of the launcher's own parent.
Spawned spawn(Order& order, const Launch& launch, bool asSibling);

}  // namespace supervisor::launcher
