#pragma once

#include <optional>

#include "supervisor/helpers/process.h"
#include "supervisor/launcher/message.h"
#include "supervisor/settings/project.h"

namespace supervisor {

/// `.j41` in the project, where a relay session leaves copies of its log and its attestation. The
/// supervisor cannot write in a project, so a process that can write nowhere else does that.
class ProjectNotes {
 public:
  /// Warns, and keeps nothing, if `.j41` cannot be made or is not a real folder.
  explicit ProjectNotes(const Project& project);

  /// Takes away the attestation of the log that it replaces.
  void keepLog(int log) const;
  void keepAttestation(std::string text) const;

 private:
  void ask(const launcher::Message& request) const;

  std::optional<Process> keeper_;
  /// Closed first, which ends the process.
  ipc::Fd line_;
};

}  // namespace supervisor
