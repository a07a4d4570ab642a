#pragma once

#include <filesystem>
#include <vector>

#include "ipc/fd.h"
#include "policy/confine/confine.h"
#include "supervisor/project.h"

namespace supervisor {

/// `.j41` in the project, where a relay session leaves a copy of its log.
class ProjectNotes {
 public:
  /// Warns, and keeps nothing, if `.j41` cannot be made or is not a real folder.
  explicit ProjectNotes(const Project& project);
  ProjectNotes(const ProjectNotes&) = delete;

  /// Takes away a folder that it made and never used.
  ~ProjectNotes();

  std::vector<policy::PathGrant> grants() const;

  void keepLog(int log) const;

 private:
  std::filesystem::path path_;
  bool made_;
  ipc::Fd folder_;
};

}  // namespace supervisor
