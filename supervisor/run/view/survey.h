#pragma once

#include <set>

#include "supervisor/run/view/shares.h"

namespace supervisor {

/// What a walk through a share finds, leaving out any other share within it.
struct ShareSurvey {
  static ShareSurvey of(const Share& share, const Shares& shares, const policy::AccessRules& rules);

  /// Files, and folders as a whole, that need a blank mounted over them.
  std::set<Path> masked;
  bool holdsRepository = false;
  /// Those in which git keeps a repository. Its history and settings hold secrets under any name.
  std::set<Path> gitFolders;
  /// It is itself, or lies in, the folder in which git keeps a repository.
  bool isInGitFolder = false;
};

}  // namespace supervisor
