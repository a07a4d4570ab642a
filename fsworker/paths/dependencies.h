#pragma once

#include <cstdint>
#include <string_view>

#include "policy/relative_path.h"

namespace fsworker {

/// From this size on, a stage takes an untracked file that is read-only by a hard link.
constexpr int64_t kLargeFile = int64_t{4} << 20;

/// Where a package manager puts other people's code. It is known by name alone, because an agent
/// could plant a marker file anywhere.
bool isDependencyFolder(std::string_view name);

/// Whether the path lies inside one of the packages in such a folder.
bool isPackagesOwn(const policy::RelativePath& path);

/// Whether a file in such a folder was written on this machine, and so may hold the user's secrets:
/// a package manager's record of where it fetched from, a build's cache, or an `activate` script.
bool isWrittenLocally(const policy::RelativePath& path);

}  // namespace fsworker
