#pragma once

#include <span>

#include "ipc/loop.h"
#include "ipc/worker.capnp.h"
#include "supervisor/record/summary.h"

namespace supervisor {

/// What a landing needs of the log. Each call returns once all of it is done.
class ChangeLog {
 public:
  struct Intent {
    const Summary& call;
    ipc::Change::Reader change;
  };

  virtual ~ChangeLog() = default;

  virtual void logIntents(std::span<const Intent> intents) = 0;
  /// `meanwhile` runs while the auditor works.
  virtual void sync(const ipc::Callback& meanwhile) = 0;
  virtual void logOutcomes(std::span<const Summary* const> calls) = 0;
};

}  // namespace supervisor
