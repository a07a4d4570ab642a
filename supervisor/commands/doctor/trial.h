#pragma once

#include <csignal>
#include <filesystem>

#include "supervisor/launcher/begin.h"

namespace supervisor {

/// An empty folder that is removed with this object. Until then, Ctrl-C has to wait.
class TrialFolder {
 public:
  explicit TrialFolder(const launcher::TrialPlace& place);
  TrialFolder(const TrialFolder&) = delete;
  ~TrialFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  sigset_t earlierMask_{};
};

}  // namespace supervisor
