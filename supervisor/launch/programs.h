#pragma once

#include <filesystem>
#include <string_view>

namespace supervisor {

/// Finds `jailbox-NAME` from where this program is, in the build tree or installed; never by PATH.
std::filesystem::path helperProgram(std::string_view name);

std::filesystem::path ownProgram();

}  // namespace supervisor
