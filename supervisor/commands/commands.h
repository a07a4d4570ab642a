#pragma once

#include "supervisor/command_line.h"

namespace supervisor {

Command connectCommand();
Command mcpCommand();
Command logCommand();
Command verifyCommand();

}  // namespace supervisor
