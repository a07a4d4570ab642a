// Finds dangerous commands and sentences, wherever they stand and whoever wrote them.
#pragma once

#include <functional>
#include <string_view>

#include "policy/risk/kind.h"

namespace policy {

/// A line, with those that continue it, as a view into the text.
using Command = std::string_view;

/// Reports each finding with the commands that make it. Most take one, which is then given twice.
void matchRules(std::string_view text,
                const std::function<void(const Kind&, Command first, Command last)>& report);

}  // namespace policy
