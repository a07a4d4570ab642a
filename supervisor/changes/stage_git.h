#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/helpers/git_client.h"

namespace supervisor {

/// Gives a stage its own git, at a start. Where git is not installed it does nothing.
class StageGit {
 public:
  struct Options {
    /// The settings for signing with GnuPG go along.
    bool signs = false;
    /// Folders that the buyer has shared. A `.git` file may lead into one.
    std::vector<std::string> shares;
    /// The command sees other inodes or owners than the host does.
    bool isForeign = false;
  };

  struct Findings {
    /// What was left out of the stage. A folder's path ends in "/".
    std::vector<std::string> absent;
    /// Folders below the top that hold a `.git`.
    std::vector<std::string> nested;
    /// The buyer has changed these, and the stage has the agent's version.
    std::vector<std::string> behind;
    /// Files with stand-ins.
    std::vector<std::string> replaced;
  };

  /// It returns at once. The history is packed while the files are copied.
  StageGit(GitPlace place, const Options& options, const policy::AccessRules& rules = {});

  /// Valid while this object is.
  ipc::GitSurvey::Reader survey();

  /// Those of the paths that a repository tracks, or that hold something that it does.
  std::vector<std::string> trackedAmong(const std::vector<std::string>& paths);

  /// Makes or refreshes each .git, once the files are copied and before they are mounted. Returns
  /// warnings, not yet escaped.
  std::vector<std::string> furnish(const Findings& findings);

  /// The history, and the .git above a project that is a subfolder.
  std::vector<Mount> mounts(bool writable);

  /// A lasting folder in place of the one around the project, for `git worktree add ../x`.
  std::optional<Mount> surroundings();

  /// The user's harmless settings, as files in memory.
  std::vector<Mount> settings();

  /// What the command needs in its environment.
  std::map<std::string, std::string> environment();

  /// Since the start, other than by an apply. Also true for as long as a git of the buyer's holds
  /// the index, as in a checkout.
  bool headMoved();

  /// Lets the helper leave, while other things end.
  void hangUp();

 private:
  bool isSubfolder();
  std::string trackedAround(const std::vector<std::string>& paths);
  std::vector<std::string> furnishInside(capnp::List<ipc::GitState>::Reader bases);

  GitPlace place_;
  bool isForeign_;
  std::optional<std::filesystem::path> program_;
  std::optional<GitClient> helper_;
  std::optional<ipc::Frame> survey_;
};

}  // namespace supervisor
