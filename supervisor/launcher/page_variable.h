#pragma once

namespace supervisor::launcher {

/// Set for each `jailbox` that is started for `jailbox web`, so that the log can say so.
constexpr const char* kPageVariable = "JAILBOX_FOR_PAGE";

}  // namespace supervisor::launcher
