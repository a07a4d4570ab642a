#pragma once

#include <chrono>
#include <optional>

#include "ipc/fd.h"
#include "supervisor/helpers/process.h"
#include "supervisor/settings/project.h"

namespace supervisor {

/// Shows one fixed desktop notification when poked. It is started ahead of time, because the
/// confined supervisor can execute nothing, and it is told nothing that comes from the agent.
class Notifier {
 public:
  /// Does nothing where `notify-send` is not installed. Until then, neither does poke().
  void start(const Project& project);

  void poke();

 private:
  std::optional<Process> process_;
  /// Closed first, which ends the process.
  ipc::Fd pokes_;
  std::optional<std::chrono::steady_clock::time_point> lastPoke_;
};

}  // namespace supervisor
