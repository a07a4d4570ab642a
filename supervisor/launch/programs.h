#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "supervisor/project.h"

namespace supervisor {

/// Finds `jailbox-NAME` from where this program is, in the build tree or installed; never by PATH.
std::filesystem::path helperProgram(std::string_view name);

std::filesystem::path ownProgram();

/// Finds a program on the PATH, but never in the project, where an agent may have put it.
std::optional<std::filesystem::path> hostProgram(std::string_view name, const Project& project);

}  // namespace supervisor
