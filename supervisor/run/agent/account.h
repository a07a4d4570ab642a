#pragma once

#include <string>
#include <string_view>

#include "supervisor/settings/preset.h"

namespace supervisor {

/// A digest of what a login says of its account; see Preset::accountMembers. Empty if nothing.
std::string accountOf(std::string_view login, const Preset& preset);

}  // namespace supervisor
