#pragma once

// Each launch returns at once, so that the children start side by side.

#include <string>
#include <vector>

#include "supervisor/launch/child.h"
#include "supervisor/project.h"
#include "supervisor/settings/settings.h"

namespace supervisor {

/// The one place that decides what stands around the worker.
Child launchWorker(const Project& project, const policy::AccessRules& rules, uint64_t maxFileSize);

Child launchAuditor(const Project& project);

/// `client` is the MCP client's input and output; a relay session has none.
Child launchBridge(const Project& project, const Settings& settings, std::vector<int> client);

}  // namespace supervisor
