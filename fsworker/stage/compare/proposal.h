#pragma once

#include <string>
#include <vector>

#include "fsworker/stage/compare/version.h"
#include "policy/diff.h"

namespace fsworker {

/// One file in its three places. For a rename, the stage has it under another name.
struct Sides {
  Version base;
  Version stage;
  Version project;
};

/// What the agent's change comes to in the project.
struct Proposal {
  /// With `baseIsLost`, any change is a conflict.
  explicit Proposal(const Sides& sides, bool baseIsLost = false);

  /// Where both have changed a line, it has the agent's.
  Version after;
  /// From the project's bytes, if both are text; and which of them are conflicts.
  std::vector<policy::LineChange> edits;
  std::vector<bool> conflicts;
  bool merged = false;
  /// What the buyer has done that clashes with it.
  std::string conflict;
  /// The clash cannot be placed in certain lines.
  bool clashesWhole = false;

 private:
  void merge(const Sides& sides);
};

/// Whether the project already holds `after`.
bool changesNothing(const Version& project, const Version& after);

/// The base once some of a proposal's edits have landed, and perhaps its mode.
Version advanceBase(const Sides& sides, const std::vector<bool>& edits, bool withMode);

/// Whether the agent's change removes what the buyer had done to the file since `earlier`.
bool takesBack(const Sides& sides, const Version& earlier);

}  // namespace fsworker
