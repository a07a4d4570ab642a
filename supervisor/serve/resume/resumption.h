#pragma once

#include <optional>

#include "ipc/auditor.capnp.h"
#include "ipc/frame.h"
#include "supervisor/record/session_folder.h"
#include "supervisor/settings/project.h"
#include "supervisor/settings/settings.h"

namespace supervisor {

/// A dead session that this process has taken over, and whose log has been verified.
struct Resumption {
  /// The newest unfinished relay session of this project and job. Empty if there is none and the
  /// settings say to start afresh. Throws if it is live, or if its log is altered or torn. The
  /// settings are held to that session's terms.
  static std::optional<Resumption> find(const Project& project, Settings& settings);

  ipc::History::Reader history() const { return report.as<ipc::FromAuditor>().getRecalled(); }

  SessionFolder folder;
  ipc::Frame report;
  /// Whether the change of each of the log's open intents landed, if that is known.
  std::vector<std::optional<bool>> landed;
};

}  // namespace supervisor
