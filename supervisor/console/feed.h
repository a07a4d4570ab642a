#pragma once

#include "supervisor/console/console.h"
#include "supervisor/session/call.h"

namespace supervisor {

void showCall(Console& console, const Summary& call);

}  // namespace supervisor
