#pragma once

// What the sessions tell the launcher, from their settings alone.

#include "supervisor/settings/settings.h"

namespace supervisor {

void charterServing(const Settings& settings, std::vector<std::string> relayArguments = {});
void charterRun(const Settings& settings);

}  // namespace supervisor
