#pragma once

#include <string>
#include <vector>

#include "supervisor/record/paths.h"
#include "supervisor/settings/run_settings.h"

namespace supervisor {

/// Fetches from the host what the channels of a run need, before the supervisor confines itself.
class HostInput {
 public:
  /// In `exposed` folders, an earlier run may have planted a link, a FIFO or a program.
  explicit HostInput(std::vector<Path> exposed) : exposed_(std::move(exposed)) {}

  std::string read(const Path& file) const;

  /// What a shell command prints. It runs in `/`, with no exposed folder on its PATH, and has the
  /// terminal to ask for a passphrase. Throws if it fails.
  /// The charter must have it.
  std::string run(const std::string& command) const { return outputOf("command", {command}); }

  /// The same, for `docker-credential-HELPER get`.
  std::string askLoginHelper(const std::string& helper, const std::string& server) const {
    return outputOf("registry login", {helper, server});
  }
  /// What a secret's source holds or prints.
  std::string fetch(const RunSettings::Secret& secret) const;

 private:
  bool isExposed(const Path& path) const;
  const Trail::Link* findExposedLink(const Trail& trail) const;
  std::string outputOf(std::string errand, std::vector<std::string> arguments) const;

  std::vector<Path> exposed_;
};

}  // namespace supervisor
