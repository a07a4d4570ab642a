#pragma once

// Where a new cgroup may go. Nothing here changes anything.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/settings/resources.h"

namespace supervisor {

/// A cgroup in which this user can make another.
struct CgroupSite {
  std::filesystem::path folder;
  /// Version 2, which has one hierarchy for all controllers.
  bool unified = false;
  /// Those that this hierarchy must enforce.
  Resources caps{0, 0, 0};
  /// It is this process's own, which must move down before the controllers can be handed on.
  bool occupied = false;
};

/// One site for each hierarchy that the caps need, given the text of /proc/self/cgroup and of
/// /proc/self/mountinfo. Throws the reason if one of the caps has none. The launcher counts as a
/// part of this process.
std::vector<CgroupSite> findCgroupSites(const Resources& caps, std::string_view membership,
                                        std::string_view mounts, pid_t launcher = 0);

/// Whether this process is in the cgroup of a systemd login that it may not write, and that sets
/// no limit from which it would escape.
bool mayLeaveLogin(std::string_view membership, std::string_view mounts);

std::vector<std::string> controllersFor(const Resources& caps);

/// A file of the kernel's without its last newline; empty if it cannot be read.
std::string readKernelFile(const std::filesystem::path& file);

/// The ID that the host's kernel has until it boots again.
inline std::string bootOfHost() {
  return readKernelFile("/proc/sys/kernel/random/boot_id");
}

/// Whether `word` is one of the parts of `list`.
bool isListed(std::string_view word, std::string_view list, char separator);

}  // namespace supervisor
