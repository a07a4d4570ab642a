#pragma once

#include <string>

#include "fsworker/stage/stage.h"
#include "ipc/thread_team.h"

namespace fsworker {

/// Spares a run that has changed nothing its review. It is empty if a file differs from its base,
/// or in doubt. Otherwise it is a hash of all that says which commits wait: each `.git` of the
/// stage's, and `gitFolder` if that is set. No git runs for it.
std::string markIfUnchanged(const Stage& stage, const ipc::Fd& project, const ipc::Fd& gitFolder,
                            const ipc::ThreadTeam& team);

}  // namespace fsworker
