#pragma once

#include "supervisor/launcher/begin.h"

namespace supervisor {

/// `arguments` are those after the program's name. Returns the exit status.
int runCommandLine(const policy::Planning& planning, launcher::Beginning& beginning,
                   std::span<char*> arguments);

}  // namespace supervisor
