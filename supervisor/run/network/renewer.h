#pragma once

#include <string>
#include <vector>

#include "ipc/fd.h"
#include "supervisor/run/host_input.h"
#include "supervisor/settings/run_settings.h"

namespace supervisor {

/// A credential's key, from its source or else from its variables. Throws, naming the cause.
std::string fetchKey(const RunSettings::Service& credential, const HostInput& host);

/// Runs the command of a credential again. The supervisor gives up its line to the launcher, so
/// this is a copy of it that keeps one for such commands, and that can be told only which
/// credential is meant.
class Renewer {
 public:
  struct Outcome {
    uint32_t credential;
    /// Both are empty if the command has only just run.
    std::string key;
    std::string fault;
  };

  /// It forks, so it comes before confinement and before any thread.
  Renewer(const std::vector<RunSettings::Service>& credentials, const HostInput& host);

  void ask(uint32_t credential);
  /// Readable once an outcome waits.
  int fd() const { return socket_.get(); }
  std::optional<Outcome> take();

 private:
  ipc::Fd socket_;
};

}  // namespace supervisor
