#pragma once

#include "supervisor/serve/ledger.h"
#include "supervisor/serve/memory.h"
#include "supervisor/serve/resume/resumption.h"

namespace supervisor {

/// Gives a session back its memory, and logs the outcomes of the changes that the crash
/// interrupted. The log must be open again.
void replay(const Resumption& resumption, Ledger& ledger, Memory& memory, Audience& audience);

}  // namespace supervisor
