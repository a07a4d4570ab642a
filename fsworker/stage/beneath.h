#pragma once

// Access by path to what lies beneath an open folder. The kernel follows no link on the way, so a
// folder that an agent swaps for one leads nowhere. Failures throw std::system_error.

#include <sys/stat.h>

#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "fsworker/stage/extent.h"
#include "policy/relative_path.h"

namespace fsworker {

using policy::RelativePath;

/// Unset if there is no such path.
ipc::Fd findBeneath(const ipc::Fd& top, const RelativePath& path, int flags);
ipc::Fd openBeneath(const ipc::Fd& top, const RelativePath& path, int flags);

/// These two are empty if there is no such thing, but throw if that cannot be told.
std::optional<struct stat> statusBeneath(const ipc::Fd& top, const RelativePath& path);
std::optional<struct stat> statusIn(const ipc::Fd& folder, const std::string& name);

/// A file's bytes or a link's text, and the status that it had before any was read.
struct Opened {
  static Opened beneath(const ipc::Fd& top, const RelativePath& path);

  struct stat status;
  Extent bytes;
};

/// Whether anybody has this file open to write. `file` is open to read.
bool isBeingWritten(const ipc::Fd& file);

/// Sorted. `folder` is freshly opened for reading.
std::vector<std::string> namesIn(const ipc::Fd& folder);

/// Makes what is missing of the path, and opens it.
ipc::Fd makeBeneath(const ipc::Fd& top, const RelativePath& folder);

/// Gives the owner back a folder that the agent has locked.
void openUp(const ipc::Fd& folder);

/// With all that is in it. Only for what no agent can write.
void removeIn(const ipc::Fd& folder, const std::string& name);

/// Whether the error comes of what somebody has made of one path, rather than of the disk.
bool isObstacle(const std::system_error& error);

/// Whether the step returned true, and met no obstacle.
bool unhindered(const auto& step) try { return step(); } catch (const std::system_error& error) {
  if (!isObstacle(error)) throw;
  return false;
}

/// Whether the walks of a stage can name what lies in this folder. Each level holds descriptors.
bool isWithinReach(const RelativePath& folder);

inline std::string nameOf(const RelativePath& path) {
  return std::string(path.name());
}

}  // namespace fsworker
