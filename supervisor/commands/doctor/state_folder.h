#pragma once

#include "supervisor/commands/doctor/finding.h"
#include "supervisor/launcher/begin.h"

namespace supervisor {

/// Does what a session does in its folder, and takes it back.
Finding examineStateFolder(const launcher::TrialPlace& place);

}  // namespace supervisor
