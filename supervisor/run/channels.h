#pragma once

#include <string>
#include <vector>

#include "supervisor/helpers/sandbox.h"
#include "supervisor/run/host_input.h"
#include "supervisor/run/interior.h"
#include "supervisor/settings/run_settings.h"

namespace supervisor {

class Proxy;

/// The shell commands that opening them may run.
std::vector<std::string> commandsOfChannels(const RunSettings& settings);

/// Hands the sandbox the variables, secrets, agents and certificates that the buyer asked for, and
/// the few variables that every program needs. Returns the name of each channel that it opened.
/// It may run the buyer's own commands, so call it before any signal is diverted. `proxy` is null
/// unless there are credentials.
std::vector<std::string> openChannels(const RunSettings& settings, HostInput host, Proxy* proxy,
                                      Sandbox& sandbox, Interior& interior);

}  // namespace supervisor
