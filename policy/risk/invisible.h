#pragma once

#include <string_view>
#include <vector>

#include "policy/risk/kind.h"

namespace policy {

/// The kinds of invisible character in a line, but for those that its emoji or its script needs.
std::vector<const Kind*> findInvisible(std::string_view line);

}  // namespace policy
