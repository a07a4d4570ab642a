#pragma once

#include "supervisor/helpers/cgroup.h"
#include "supervisor/settings/project.h"

namespace supervisor {

/// Throws as a Cgroup does. From a login over ssh or at a console, it first has the user's systemd
/// move this process to a scope that is delegated to it.
Cgroup makeCgroup(const Project& project, const Resources& caps);

}  // namespace supervisor
