#pragma once

#include "supervisor/settings/settings.h"

namespace supervisor {

/// Starts the children, confines this process, and runs one session to its end.
ExitStatus serve(Settings settings);

}  // namespace supervisor
