#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "policy/access.h"

namespace supervisor {

struct Owner {
  uid_t user;
  gid_t group;
};

/// An MCP client's configuration, and ours, pass through no shell that would do this.
std::string expandHome(const std::string& path);

struct StageMount {
  /// What a sandbox mounts, in the namespaces of `entrance`.
  std::filesystem::path source;
  std::vector<int> entrance;
  /// The path by which this process can look at that.
  std::filesystem::path lookout;
};

/// The folder that a session serves.
struct Project {
  /// Throws, saying why, unless `dir` is a folder that is safe to serve.
  static Project open(const std::string& dir);

  /// Respells the globs that were given as absolute paths, which would otherwise match nothing, and
  /// adds to the exclusions the real place of each that names an existing path.
  policy::AccessRules localise(policy::AccessRules rules) const;

  bool contains(const std::filesystem::path& path) const;

  /// With no link in it.
  std::filesystem::path root;
  policy::HostPaths spellings;
  Owner owner;
  /// Set if the worker and the committer are to see it in the project's place.
  std::optional<StageMount> stage;
};

}  // namespace supervisor
