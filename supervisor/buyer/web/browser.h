#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace supervisor::web {

/// Starts $BROWSER, or else the desktop's browser, which outlives us. Nothing if there is none.
/// It is taken from no folder in `exposed`.
std::optional<pid_t> openBrowser(const std::string& url, std::vector<std::string> exposed);

}  // namespace supervisor::web
