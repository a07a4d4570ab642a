#include "supervisor/changes/stage_git.h"

#include <unistd.h>

#include <set>

#include "ipc/git_file.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;
using ipc::copy;

constexpr const char* kSystemConfig = "/etc/gitconfig";
// Other users' files all show as nobody's.
constexpr const char* kAnyOwner = "[safe]\n\tdirectory = *\n";

// Otherwise git would hash every file, and take each with stand-ins for changed.
constexpr const char* kSizeAndTimeOnly = "[core]\n\tcheckStat = minimal\n\ttrustCtime = false\n";

}  // namespace

StageGit::StageGit(GitPlace place, const Options& options, const policy::AccessRules& rules)
    : place_(std::move(place)), isForeign_(options.isForeign), program_(findGit(place_.project)) {
  if (!program_) return;
  GitClient::Brief brief{.role = GitClient::Role::START,
                         .program = *program_,
                         .shares = options.shares,
                         .signs = options.signs};
  if (!place_.folder.empty()) {
    for (const char* name :
         {ipc::kGitOffered, ipc::kGitReceived, ipc::kGitOuter, ipc::kGitBeside}) {
      fs::create_directories(place_.folder / name);
    }
    brief.writable = {place_.folder};
    brief.rules = &rules;
  }
  GitClient::Request request;
  request->setSurvey();
  helper_.emplace(place_, brief).send(request);
}

ipc::GitSurvey::Reader StageGit::survey() {
  if (!helper_) return {};
  if (survey_) return survey_->as<ipc::FromGit>().getSurvey();
  ipc::Frame frame = helper_->await(Turn::GitSurveying);
  // Mounts are made there.
  const fs::path top = copy(frame.as<ipc::FromGit>().getSurvey().getTop());
  if (std::ranges::mismatch(top, place_.project.root).in1 != top.end()) {
    throw helper_->child().failure("it named a work tree that does not hold the project");
  }
  survey_ = std::move(frame);
  return survey_->as<ipc::FromGit>().getSurvey();
}

std::vector<std::string> StageGit::trackedAmong(const std::vector<std::string>& paths) {
  std::string all = copy(survey().getTracked());
  all += trackedAround(paths);
  std::set<std::string, std::less<>> open(paths.begin(), paths.end());
  std::vector<std::string> found;
  std::string_view tracked = all;
  for (size_t end = 0; (end = tracked.find('\0')) != tracked.npos; tracked.remove_prefix(end + 1)) {
    const std::string_view file = tracked.substr(0, end);
    for (size_t slash = 0; slash != file.npos;) {
      const auto hit = open.find(file.substr(0, slash = file.find('/', slash + 1)));
      if (hit != open.end()) found.push_back(std::move(open.extract(hit).value()));
    }
  }
  return found;
}

// By the clones in which they lie. The helper is busy packing, so it is asked only if there is one.
std::string StageGit::trackedAround(const std::vector<std::string>& paths) {
  std::set<std::string> nested;
  for (const std::string& path : paths) {
    for (fs::path above = path; above.has_parent_path();) {
      above = above.parent_path();
      if (access((place_.project.root / above / ".git").c_str(), F_OK) == 0) nested.insert(above);
    }
  }
  if (!helper_ || nested.empty()) return {};
  GitClient::Request request;
  ipc::fill(request->initTracked(ipc::count(nested)), {nested.begin(), nested.end()});
  return copy(
      helper_->ask(request, Turn::GitSurveying).as<ipc::FromGit>().getSurvey().getTracked());
}

std::vector<std::string> StageGit::furnish(const Findings& findings) {
  if (!helper_) return {};
  survey();
  GitClient::Request request;
  auto offer = request->initOffer();
  ipc::fill(offer.initAbsent(ipc::count(findings.absent)), findings.absent);
  ipc::fill(offer.initNested(ipc::count(findings.nested)), findings.nested);
  ipc::fill(offer.initBehind(ipc::count(findings.behind)), findings.behind);
  ipc::fill(offer.initReplaced(ipc::count(findings.replaced)), findings.replaced);
  const ipc::Frame frame = helper_->ask(request, Turn::GitOffering);
  const auto offered = frame.as<ipc::FromGit>().getOffered();
  std::vector<std::string> notes = copy(offered.getNotes());
  if (offered.getBases().size() > 0) {
    for (std::string& note : furnishInside(offered.getBases())) {
      notes.push_back(std::move(note));
    }
  }
  // From now on its work is brief, and the session takes no command meanwhile.
  helper_->child().channel().setTimeout(std::chrono::minutes(1));
  return notes;
}

std::vector<std::string> StageGit::furnishInside(capnp::List<ipc::GitState>::Reader bases) {
  GitClient inside(place_, {.role = GitClient::Role::STAGE,
                            .program = *program_,
                            .furnishes = true,
                            .top = copy(survey().getTop())});
  GitClient::Request request;
  request->setFurnish(bases);
  const ipc::Frame frame = inside.ask(request, Turn::GitFurnishing);
  const auto furnished = frame.as<ipc::FromGit>().getFurnished();
  GitClient::Request confirmation;
  confirmation->setConfirm(furnished.getFollowed());
  helper_->ask(confirmation, Turn::GitWorking);
  return copy(furnished.getNotes());
}

std::vector<Mount> StageGit::mounts(bool writable) {
  if (!helper_ || place_.folder.empty()) return {};
  std::vector<Mount> mounts = {
      {Mount::ReadOnly, place_.offeredInside(), place_.folder / ipc::kGitOffered}};
  if (isSubfolder()) {
    mounts.push_back({writable ? Mount::Writable : Mount::ReadOnly,
                      copy(survey().getTop()) + "/.git", place_.folder / ipc::kGitOuter});
  }
  return mounts;
}

std::optional<Mount> StageGit::surroundings() {
  const fs::path top = copy(survey().getTop());
  if (top.empty()) return std::nullopt;
  return Mount{Mount::Writable, isSubfolder() ? top : top.parent_path(),
               place_.folder / ipc::kGitBeside};
}

std::vector<Mount> StageGit::settings() {
  const ipc::GitSurvey::Reader found = survey();
  const std::string config =
      kAnyOwner + copy(found.getUserConfig()) + (isForeign_ ? kSizeAndTimeOnly : "");
  return {{Mount::File, kSystemConfig, config, 0644},
          {Mount::File, ipc::kGitUserIgnore, copy(found.getUserIgnore()), 0644},
          {Mount::File, ipc::kGitUserAttributes, copy(found.getUserAttributes()), 0644}};
}

std::map<std::string, std::string> StageGit::environment() {
  // For a git that was built to look elsewhere.
  std::map<std::string, std::string> variables = {{"GIT_CONFIG_SYSTEM", kSystemConfig}};
  // The project is a mount, at which git would stop looking.
  if (isSubfolder()) variables["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1";
  return variables;
}

bool StageGit::isSubfolder() {
  const std::string_view top = ipc::view(survey().getTop());
  return !top.empty() && top != place_.project.root.native();
}

void StageGit::hangUp() {
  if (helper_) helper_->hangUp();
}

bool StageGit::headMoved() {
  if (survey().getTop().size() == 0) return false;
  GitClient::Request request;
  request->setHeadMoved();
  try {
    return helper_->ask(request, Turn::GitWatching).as<ipc::FromGit>().getHeadMoved();
  } catch (const GitFailure&) {
    return true;
  }
}

}  // namespace supervisor
