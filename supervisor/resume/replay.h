#pragma once

#include "supervisor/resume/resumption.h"
#include "supervisor/session/ledger.h"
#include "supervisor/session/memory.h"

namespace supervisor {

/// Gives a session back its counts and its memory, and logs the outcome of the change that the
/// crash interrupted. The log must be open again.
void replay(const Resumption& resumption, Ledger& ledger, Memory& memory, Audience& audience);

}  // namespace supervisor
