#pragma once

// An agent's open() may have found a file just before the buyer's save replaced it, and a VM
// remembers a name for a second. No call tells of either. So such a file is kept for a while, and
// comes back as the agent's change if it is written to.

#include <string>
#include <vector>

#include "fsworker/stage/stage.h"

namespace fsworker {

/// Keeps the Editor's spare, which was at `path` with that status, and the `base` that it held.
void keepReplaced(const Layers& layers, const RelativePath& path, const struct stat& old,
                  const Extent& base);

bool hasReplaced(const Layers& layers);

/// Brings back those that were written to, and drops the others once they are old or no agent is
/// left. Returns the paths that the agent has changed again since, whose late writes it sets aside.
std::vector<std::string> revisitReplaced(Stage& stage, bool hasAgent);

}  // namespace fsworker
