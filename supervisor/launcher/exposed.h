#pragma once

#include <filesystem>
#include <string>

namespace supervisor::launcher {

/// If `path` lies in a share that a run could write without review: that no program is taken from
/// there, and how to change that. Otherwise nothing. It decides nothing; Bounds does.
std::string adviceOnExposed(const std::filesystem::path& path);

}  // namespace supervisor::launcher
