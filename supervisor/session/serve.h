#pragma once

#include <unistd.h>

#include "supervisor/settings/settings.h"

namespace supervisor {

/// Starts the children, confines this process, and runs one session to its end. A relay session
/// begins with the pre-scan, whose report and question go to `screen`.
ExitStatus serve(Settings settings, int screen = STDOUT_FILENO);

}  // namespace supervisor
