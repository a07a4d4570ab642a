#include "supervisor/changes/live_stage.h"

#include <fmt/core.h>

#include "policy/units.h"
#include "supervisor/changes/overlay.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

constexpr size_t kMaxNamed = 5;

}  // namespace

LiveStage::LiveStage(Project project, const std::string& name, const policy::AccessRules& rules,
                     const StageGit::Options& git)
    : project_(std::move(project)),
      isWritable_(rules.writable),
      folder_(StageFolder::claim(project_.root, name)) {
  if (name.empty() && folder_.name() != StageFolder::kDefaultName) {
    showWarning(fmt::format("the stage {} of {} is in use, so this one is {}",
                            StageFolder::kDefaultName, project_.root.native(), folder_.name()));
  }
  git_.emplace(GitPlace{project_, folder_.name(), folder_.git(), folder_.upper()}, git, rules);
  stager_.emplace(project_, folder_, rules);
}

void LiveStage::awaitRefresh() {
  const ipc::Frame frame = stager_->awaitRefresh(std::bind_front(&LiveStage::judge, this));
  const auto reply = frame.as<ipc::FromStager>();
  if (reply.isFailed()) {
    const std::string why = ipc::copy(reply.getFailed());
    stager_.reset();
    git_.reset();
    folder_.clearIfUnmade();
    throw std::runtime_error(
        fmt::format("cannot stage {} in {}: {}\nIf room is short, `jailbox prune` frees some, "
                    "--exclude leaves folders out, and "
                    "XDG_STATE_HOME chooses another place.",
                    project_.root.native(), folder_.path().native(), why));
  }
  const auto refreshed = reply.getRefreshed();
  folder_.markMade(refreshed.getHasBulk());
  StageGit::Findings findings{.nested = ipc::copy(refreshed.getNested()),
                              .behind = ipc::copy(refreshed.getBehind())};
  for (const auto item : refreshed.getLeftOut()) {
    const std::string& path = findings.absent.emplace_back(ipc::view(item.getPath()));
    const std::string_view reason = ipc::view(item.getReason());
    auto& list = reason.empty() ? hidden_ : withheld_;
    showDetail("left out: " +
               list.emplace_back(reason.empty() ? path : fmt::format("{} ({})", path, reason)));
  }
  for (const auto item : refreshed.getReplaced()) {
    const std::string& path = findings.replaced.emplace_back(ipc::view(item.getPath()));
    showDetail("replaced: " +
               replaced_.emplace_back(fmt::format("{} ({})", path, ipc::view(item.getReason()))));
  }
  for (const std::string& it : describeSetAside(ipc::copy(refreshed.getSetAside())))
    showWarning(it);
  for (const std::string& note : git_->furnish(findings)) showWarning(note);
}

void LiveStage::judge(const std::vector<std::string>& paths, bool wouldLink,
                      ipc::ToStager::Verdict::Builder verdict) {
  const std::vector<std::string> tracked = git_->trackedAmong(paths);
  ipc::fill(verdict.initTracked(ipc::count(tracked)), tracked);
  verdict.setCanOverlay(wouldLink && tracked.size() < paths.size() && canOverlay());
}

bool LiveStage::canOverlay() try {
  if (!canOverlay_ && !folder_.isLayered()) const Overlay trial({folder_.path()});
  return *(canOverlay_ = canOverlay_.value_or(true));
} catch (const std::runtime_error& error) {
  showWarning(fmt::format("packages and large files are copied, which is slow: {}", error.what()));
  return *(canOverlay_ = false);
}

void LiveStage::goLive(ipc::Loop& loop, int mount) {
  folder_.goLive(mount);
  if (!folder_.isDefault()) return;
  if (mount >= 0) {
    ipc::Draft<ipc::ToStager> message;
    message->setMounted();
    stager_->send(message, mount);
  }
  follower_.emplace(loop, *stager_, [this] { return git_->headMoved(); });
}

std::vector<std::string> LiveStage::end() {
  const std::string setback = follower_ ? follower_->setback() : "";
  follower_.reset();
  git_->hangUp();
  const StagerClient::Parting parting = stager_->leave(isWritable_);
  gitMark_ = parting.gitMark;
  stager_.reset();
  folder_.forgetMount();
  std::vector<std::string> warnings = describeSetAside(parting.setAside);
  if (setback.empty()) return warnings;
  warnings.push_back(
      fmt::format("the stage {} stopped following your saves ({}); the next start catches up",
                  folder_.name(), setback));
  return warnings;
}

std::vector<std::string> LiveStage::describeSetAside(const std::vector<std::string>& paths) const {
  std::vector<std::string> sentences;
  const auto add = [&](std::string_view subject) {
    sentences.push_back(fmt::format("{} left the stage; what the agent had there is kept in {}",
                                    subject, folder_.aside().native()));
  };
  for (size_t i = 0; i < std::min(paths.size(), kMaxNamed); ++i) add(paths[i] + " has");
  if (paths.size() > kMaxNamed) add(fmt::format("{} more", paths.size() - kMaxNamed));
  return sentences;
}

std::vector<std::pair<std::string, std::string>> LiveStage::terms() const {
  std::vector<std::pair<std::string, std::string>> terms = {
      {"Stage", fmt::format("{}, a copy of {} ({})", folder_.name(), project_.root.native(),
                            isWritable_ ? "changes wait in it until they are applied"
                                        : "read-only; --write opens it")}};
  if (!hidden_.empty()) terms.emplace_back("Left out", policy::listSome(hidden_, kMaxNamed));
  const auto addEach = [&](const char* label, const std::vector<std::string>& files) {
    for (size_t i = 0; i < std::min(files.size(), kMaxNamed); ++i)
      terms.emplace_back(label, files[i]);
    if (files.size() <= kMaxNamed) return;
    terms.emplace_back(label, fmt::format("{} more like these; --verbose names them all",
                                          files.size() - kMaxNamed));
  };
  addEach("Left out", withheld_);
  addEach("Replaced", replaced_);
  return terms;
}

std::filesystem::path LiveStage::source() const {
  return folder_.isLayered() ? folder_.tree() : folder_.upper();
}

std::filesystem::path LiveStage::lookout() const {
  return lookout_.empty() ? folder_.upper() : lookout_;
}

}  // namespace supervisor
