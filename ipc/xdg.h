#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace ipc {

/// Jailbox's folder under an XDG base: first as `variable` has it, then the default below the home
/// folder, if that differs. MCP clients start their servers without the XDG variables.
std::vector<std::filesystem::path> xdgFolders(const char* variable, std::string_view belowHome);

}  // namespace ipc
