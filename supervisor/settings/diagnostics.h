#pragma once

// Messages on standard error, outside a session's console. Each line is escaped.

#include <string_view>

namespace supervisor {

void showError(std::string_view message);
void showWarning(std::string_view message);

/// Shown only after beVerbose().
void showDetail(std::string_view message);
void beVerbose();
bool isVerbose();

}  // namespace supervisor
