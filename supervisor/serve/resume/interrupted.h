#pragma once

#include <optional>

#include "ipc/auditor.capnp.h"
#include "supervisor/settings/project.h"

namespace supervisor {

/// Makes the undo data whole, through a committer with the session's first access. Returns whether
/// each of the log's open intents landed, which is not known if the undo data does not have it.
std::vector<std::optional<bool>> settleInterrupted(const Project& project, int sessionFolder,
                                                   ipc::History::Reader history);

}  // namespace supervisor
