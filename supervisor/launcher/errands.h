#pragma once

// The few processes that run outside a sandbox.

#include "policy/confine/planner_profile.h"
#include "supervisor/launcher/bounds.h"
#include "supervisor/launcher/spawn.h"

namespace supervisor::launcher {

/// Serves the socket on its standard input. It can write only in `folder`, the project's `.j41`.
/// `made` is that folder's path if it is new.
using NoteKeeper = void (*)(const policy::Planning&, int folder, const std::string& made);

struct ErrandOrder {
  Order& order;
  const Bounds& bounds;
  Scope scope;
  NoteKeeper keepNotes;
};

/// Throws unless there is an errand of that name, and the charter allows it.
Launch planErrand(const ErrandOrder& given);

/// Mounts the overlay of each stage, in new user and mount namespaces. It sends one message on its
/// standard input: the two namespaces, and then for each stage its data folder twice, first
/// detached, so that ".." leads nowhere from it, and then in its place, where Landlock knows it.
void mountOverlays(const Words& stages, const Bounds& bounds);

}  // namespace supervisor::launcher
