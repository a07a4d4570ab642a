#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "netbridge/relay/program/setup.h"

namespace netbridge::relay {

/// Runs the service inside bwrap, which passes on no signal, and stays outside to stop it in good
/// order. The service dies with this process.
class Keeper {
 public:
  /// `state` is the one folder that the service sees, if it is not empty.
  Keeper(const Setup& setup, const std::filesystem::path& state, std::vector<ipc::Fd> listeners);

  /// The line that the service writes when it is ready. Throws its complaint if it never is.
  std::string awaitReport();

  /// Stops the service when `trigger` is readable. Throws if it fails, then or earlier.
  void keepUntil(int trigger);

 private:
  void awaitExit();

  ipc::Fd lifeline_;
  ipc::Fd report_;
  ipc::Fd complaints_;
  pid_t bwrap_ = 0;
};

}  // namespace netbridge::relay
