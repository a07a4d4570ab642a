#pragma once

#include "supervisor/changes/follower.h"
#include "supervisor/changes/stage_git.h"

namespace supervisor {

/// A stage that this process has in use.
class LiveStage {
 public:
  /// Claims it, and sets its refresh going. `name` is as for StageFolder::claim().
  LiveStage(Project project, const std::string& name, const policy::AccessRules& rules,
            const StageGit::Options& git);

  /// Waits until its files and its git are ready to be mounted.
  void awaitRefresh();

  /// `mount` is its data folder with the overlay in it, or -1 if it has no lower layer.
  void goLive(ipc::Loop& loop, int mount);
  void setLookout(std::filesystem::path overlay) { lookout_ = std::move(overlay); }

  /// Returns once nothing of ours changes it any more, with warnings if there is need.
  std::vector<std::string> end();

  /// After end(): whether it is as it was when a review last found nothing in it to speak of.
  bool isStillEmpty() const { return !gitMark_.empty() && gitMark_ == folder_.emptyMark(); }
  /// After end(), if a review has found nothing.
  void noteEmpty() const { folder_.setEmptyMark(gitMark_); }

  const Project& project() const { return project_; }
  const StageFolder& folder() const { return folder_; }
  StageGit& git() { return *git_; }
  bool isWritable() const { return isWritable_; }

  /// Lines for the banner and the log, each with its label.
  std::vector<std::pair<std::string, std::string>> terms() const;

  /// What a sandbox is to mount, and the path by which this process can look at that.
  std::filesystem::path source() const;
  std::filesystem::path lookout() const;

 private:
  void judge(const std::vector<std::string>& paths, bool wouldLink,
             ipc::ToStager::Verdict::Builder verdict);
  bool canOverlay();
  std::vector<std::string> describeSetAside(const std::vector<std::string>& paths) const;

  Project project_;
  bool isWritable_;
  StageFolder folder_;
  std::optional<StagerClient> stager_;
  std::optional<StageGit> git_;
  std::optional<Follower> follower_;
  std::optional<bool> canOverlay_;
  /// Left out for their names, and for other reasons, which these give.
  std::vector<std::string> hidden_;
  std::vector<std::string> withheld_;
  std::vector<std::string> replaced_;
  std::filesystem::path lookout_;
  std::string gitMark_;
};

}  // namespace supervisor
