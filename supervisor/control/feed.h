#pragma once

#include "supervisor/control/audience.h"
#include "supervisor/session/call.h"

namespace supervisor {

void showCall(Audience& audience, const Summary& call);

}  // namespace supervisor
