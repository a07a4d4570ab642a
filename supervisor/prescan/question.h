#pragma once

#include "policy/access.h"
#include "supervisor/prescan/report.h"

namespace supervisor {

/// Asks on `screen` until the buyer confirms, and returns false if they abort. A file that they
/// allow is marked in the report and added to the rules. It reads no further than the last answer.
bool askToStart(ScanReport& report, policy::AccessRules& rules, int screen);

}  // namespace supervisor
