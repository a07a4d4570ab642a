#pragma once

// The hooks of a stage that has stand-ins. They guard against accidents, not against the agent.

#include "fsworker/git/repository.h"

namespace fsworker::git {

/// Keeps git in the stage from pushing a stand-in, and from taking a twin for changed once it has
/// written that itself. Each of `twinnedPaths` is ended by a NUL.
void addHooks(Offer& offer, const std::string& twinnedPaths, bool usesLfs);

/// Where the project has a folder of hooks, git would run only those. So it is sent to hooks that
/// run both kinds. Each of `tracked` is ended by a NUL.
void joinHooks(const Site& site, const Repository& repository, std::string_view tracked,
               Offer& offer);

}  // namespace fsworker::git
