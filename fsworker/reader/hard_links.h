#pragma once

#include <optional>

#include "fsworker/paths/workspace.h"

namespace fsworker {

/// Refuses a file that may be a hidden or outside one under another name. It asks the kernel, so
/// skip it for a file that is known to have one name. Any thread may call it.
std::optional<policy::Refusal> checkHardLinks(const Workspace& workspace,
                                              const policy::RelativePath& file);

}  // namespace fsworker
