#pragma once

#include <string_view>

#include "policy/relative_path.h"

namespace fsworker {

/// Where a package manager puts other people's code. It is known by name alone, because an agent
/// could plant a marker file anywhere.
bool isDependencyFolder(std::string_view name);

/// Whether the path lies inside one of the packages in such a folder.
bool isPackagesOwn(const policy::RelativePath& path);

}  // namespace fsworker
