#pragma once

// gVisor and runc start inside a bwrap sandbox. So they see no more of the host than their program
// may, they die with it, and their bundle and state are in memory: nothing can be left over.

#include "supervisor/launcher/enclose.h"

namespace supervisor::launcher {

constexpr const char* kBundleFolder = "/bundle";

/// The `config.json` of an OCI bundle that runs `command` with what the sandbox holds so far.
std::string describeBundle(const Draft& draft, const Words& command);

/// For a helper: the bundle, and what the runtime needs besides.
void addBundle(Draft& draft, const Words& command);

/// The places in a helper's sandbox that hold all of its mounts.
Words outermostPlaces(const Draft& draft);

}  // namespace supervisor::launcher
