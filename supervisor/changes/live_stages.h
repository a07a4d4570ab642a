#pragma once

#include <list>

#include "supervisor/changes/live_stage.h"
#include "supervisor/changes/overlay.h"

namespace supervisor {

/// The stages of one session: the project's, and those of shares that hold repositories.
class LiveStages {
 public:
  explicit LiveStages(ipc::Loop& loop) : loop_(loop) {}

  /// It returns at once.
  void add(const Project& project, const std::string& name, const policy::AccessRules& rules,
           const StageGit::Options& git) {
    stages_.emplace_back(project, name, rules, git);
  }

  /// Waits until each is refreshed, and mounts those that need it. The entrance then leads to the
  /// mounts of `outer` too.
  void goLive(const Overlay* outer = nullptr);

  /// For a sandbox that is to mount their sources.
  const std::vector<int>& entrance() const { return entrance_; }

  void noteSession(const std::string& id) const;

  /// For when no agent works in them any more. They stay claimed. Returns warnings.
  std::vector<std::string> end();

  /// Null if that folder is not staged.
  LiveStage* of(const std::filesystem::path& root);
  std::list<LiveStage>& all() { return stages_; }

 private:
  ipc::Loop& loop_;
  std::list<LiveStage> stages_;
  std::optional<Overlay> overlay_;
  std::vector<int> entrance_;
};

}  // namespace supervisor
