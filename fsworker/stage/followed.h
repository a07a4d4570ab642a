#pragma once

// An agent may read a file, and write it back after a save of the buyer's has reached the stage.
// Against the new base that looks like a wish to remove the save. So the versions that it may have
// read are kept, and a change that goes back to one is flagged.

#include <vector>

#include "fsworker/stage/stage.h"

namespace fsworker {

/// Before a save is swapped in. A file that is not there counts as empty. Past a bound on their
/// number and size, the oldest versions but the first are dropped.
void keepFollowed(const Layers& layers, const RelativePath& path, const Extent& before,
                  const Extent& after);

/// Oldest first, so the last is the newest save.
std::vector<Extent> followedAt(const Layers& layers, const RelativePath& path);

/// For a rename that lands, or is undone.
void moveFollowed(const Layers& layers, const RelativePath& from, const RelativePath& path);

/// For when no agent runs. It keeps the versions of each file whose change still waits.
void forgetFollowed(const Stage& stage);

}  // namespace fsworker
