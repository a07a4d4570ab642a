#pragma once

#include <sys/types.h>

#include "ipc/fd.h"
#include "policy/budget.h"
#include "supervisor/record/stage_folder.h"

namespace supervisor {

class LiveStage;

/// The buyer's side of a run's stage: it lands changes under --standard, and sums up and asks at
/// the end. It is a process of its own, so that no comparison and no sync holds up the terminal.
class Companion {
 public:
  enum class Duty {
    Reports,
    LandsAndReports,
    /// For the viewer of a detached run. It does not open the stage before report().
    StandsIn,
  };

  /// It forks, so it comes before confinement and before any thread, but after the stage is
  /// prepared. One that lands returns once it knows which changes were there before.
  Companion(const StageFolder& stage, Duty duty);
  /// `stage` must last until finish().
  Companion(const LiveStage& stage, Duty duty);
  Companion(const Companion&) = delete;
  ~Companion();

  /// Once nothing runs inside. Unless the command has `completed`, no more lands. Returns the
  /// changes that have landed or wait.
  policy::Counts finish(bool completed);

  /// Shows the summary, and on a terminal asks what to do. The stage must no longer be claimed.
  void report();
  /// Shows only what has landed, where another companion stands in for the rest.
  void reportLanded();

 private:
  /// Set if it only reports, and so is not needed where nothing has changed.
  const LiveStage* stage_ = nullptr;
  ipc::Fd socket_;
  ipc::Fd process_;
};

}  // namespace supervisor
