#pragma once

#include <vector>

#include "supervisor/changes/undo/history.h"

namespace supervisor {

/// What became of one file or link, over the whole session.
struct NetChange {
  policy::RelativePath from;
  policy::RelativePath path;
  /// Both have only a type if it was just moved.
  Version before;
  Version after;
};

/// In an order that `git apply` takes, also in reverse: names are freed before they are used.
std::vector<NetChange> netChanges(const History& history, OwnWorker& worker);

}  // namespace supervisor
