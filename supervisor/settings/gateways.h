#pragma once

// A key that is meant for a gateway must not go to the model's maker.

#include <string>
#include <string_view>
#include <vector>

#include "supervisor/settings/run_settings.h"

namespace supervisor {

/// The variables by which this agent is told of a gateway for the service, the strongest first.
std::vector<std::string> gatewayVariables(std::string_view service, std::string_view preset);

/// An env file of the run, or the user's settings for the agent, if that names such a gateway. A
/// key is never sent where a file says, since an agent may have had a hand in it.
std::string fileThatNamesGateway(std::string_view service, std::string_view preset,
                                 const RunSettings& run);

}  // namespace supervisor
