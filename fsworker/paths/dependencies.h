#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string_view>

#include "policy/relative_path.h"

namespace fsworker {

/// From this size on, a stage keeps no base of an untracked file.
constexpr int64_t kLargeFile = int64_t{4} << 20;

/// Whether a stage may take an untracked file by a hard link. Not a writable one: what the buyer
/// wrote to it would reach a live stage unscanned.
inline bool isWorthLinking(const struct stat& file) {
  return file.st_size >= kLargeFile && (file.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0;
}

/// Where a package manager puts other people's code. It is known by name alone, because an agent
/// could plant a marker file anywhere.
bool isDependencyFolder(std::string_view name);

/// Whether the path lies inside one of the packages in such a folder.
bool isPackagesOwn(const policy::RelativePath& path);

/// Whether a file in such a folder was written on this machine, and so may hold the user's secrets:
/// a package manager's record of where it fetched from, a build's cache, or an `activate` script.
bool isWrittenLocally(const policy::RelativePath& path);

}  // namespace fsworker
