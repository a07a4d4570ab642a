#pragma once

#include <string>
#include <vector>

#include "supervisor/commands/doctor/finding.h"
#include "supervisor/launcher/begin.h"
#include "supervisor/settings/command_line.h"

namespace supervisor {

struct Examination {
  std::vector<Finding> findings;
  /// Those that a session would have. Empty if none can run.
  std::vector<std::string> walls;

  bool sessionCanRun() const;
};

/// Tries all that a session with these options needs, and leaves nothing behind.
Examination examine(const Arguments& arguments, std::span<const launcher::TrialPlace> trials);

}  // namespace supervisor
