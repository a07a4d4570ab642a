#pragma once

// An agent may read a file, and write it back after a save of the buyer's has reached the stage.
// Against the new base that looks like a wish to remove the save. So the saves are kept, and a
// change that takes one back is flagged.

#include <vector>

#include "fsworker/stage/stage.h"

namespace fsworker {

/// A file as the agent could see it before and after a save, or several in a row.
struct FollowedSave {
  Extent before;
  Extent after;
};

/// Before the save is swapped in. Only a few are kept for a path: the oldest are joined into one.
void keepFollowed(const Layers& layers, const RelativePath& path, const FollowedSave& save);

std::vector<FollowedSave> followedAt(const Layers& layers, const RelativePath& path);

/// For when no agent runs. It keeps the saves of each file whose change still waits.
void forgetFollowed(const Stage& stage);

}  // namespace fsworker
