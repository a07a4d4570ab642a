#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

#include "supervisor/project.h"

namespace supervisor {

/// The command line for bwrap. A sandbox starts with new namespaces, no capabilities, and nothing
/// to see but the system's libraries and its own /proc.
class Sandbox {
 public:
  /// A bwrap that lies inside the project, where an agent may have put it, is never used.
  explicit Sandbox(const Project& project);

  void add(std::initializer_list<std::string> options);

  /// The host's network, and the files that name lookup and TLS need.
  void shareNetwork();

  /// The project at /workspace, with mounts over what `access` hides at its top level.
  void shareProject(const Project& project, const policy::Access& access, bool writable);

  /// Ends the command line. The program must have been placed at programPath(name).
  std::vector<std::string> running(const std::string& name,
                                   const std::vector<std::string>& arguments) &&;

  static std::string programPath(const std::string& name) { return "/bin/" + name; }

 private:
  std::vector<std::string> words_;
};

/// What to do about an error that bwrap printed.
std::string adviceForBwrap(std::string_view complaint);

}  // namespace supervisor
