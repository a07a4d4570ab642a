#pragma once

#include <filesystem>
#include <string_view>

#include "supervisor/settings/settings.h"

namespace supervisor {

/// Where config.toml may be. Only the first is read.
std::vector<std::filesystem::path> configFolders();

/// Applies `[defaults]`, then `[workspaces.NAME]` unless `workspace` is empty. A fault anywhere in
/// the file throws, and names its line. A missing file is an empty one.
void applyConfig(const std::filesystem::path& file, std::string_view workspace, Settings& settings);

}  // namespace supervisor
