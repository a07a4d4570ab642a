#include "supervisor/run/view/view.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "policy/units.h"
#include "supervisor/record/files.h"
#include "supervisor/record/trees.h"
#include "supervisor/run/agent/agent_home.h"
#include "supervisor/run/agent/program.h"
#include "supervisor/run/view/caches.h"
#include "supervisor/run/view/image_root.h"
#include "supervisor/run/view/lost_programs.h"
#include "supervisor/run/view/scratch.h"
#include "supervisor/run/view/search_path.h"
#include "supervisor/run/view/survey.h"
#include "supervisor/run/view/system.h"
#include "supervisor/run/view/terminfo.h"
#include "supervisor/run/view/toolchains.h"
#include "supervisor/settings/own_places.h"

namespace supervisor {
namespace {

// bwrap's time grows with the square of their number: 1,000 take two seconds.
constexpr size_t kMaxMounts = 1000;
constexpr size_t kMaxNamedMasks = 3;

void requireFewMounts(size_t count, size_t masks) {
  if (count <= kMaxMounts) return;
  throw std::runtime_error(fmt::format(
      "{} files with secret names need more than the {} mounts that jailbox makes; hide whole "
      "folders with --exclude FOLDER, show harmless files with --allow GLOB, or share less",
      masks, kMaxMounts));
}

std::string listedWith(const std::vector<std::string>& names, std::string_view remark) {
  return names.empty() ? "" : fmt::format("{} ({})", fmt::join(names, ", "), remark);
}

// A folder sorts just before all that it holds.
void keepOutermost(std::set<Path>& masked, const Shares& shares) {
  for (auto outer = masked.begin(); outer != masked.end(); ++outer) {
    auto inner = std::next(outer);
    while (inner != masked.end() && isWithin(*inner, *outer)) {
      inner =
          shares.around(*inner) == shares.around(*outer) ? masked.erase(inner) : std::next(inner);
    }
  }
}

}  // namespace

struct View::Parts {
  Parts(const Project& project, const Settings& settings, LiveStages& stages, const Image* image);

  Project projectOf(const Share& share) const;
  policy::AccessRules rulesFor(const Share& share) const;
  std::vector<Path> exposed() const;
  void welcome(const Preset& preset);
  void stage(const Share& share);
  void maskOrStage(const Share& share);
  void lay();
  void layHome();
  void layShare(const Share& share);
  void layMask(const Path& path);
  void laySurroundings();
  void layTools(Interior& interior);
  void layToolsInImage(Interior& interior);
  std::string listed(Share::Mode mode) const;

  const Project& project;
  const Settings& settings;
  LiveStages& stages;
  const Image* image;
  Account account = Account::current();
  Shares shares;
  Path home;
  MountPoints mountPoints{home};
  std::optional<AgentHome> agent;
  Scratch scratch;
  std::set<Path> masked;
  /// With --direct, it only carries the user's settings.
  std::optional<StageGit> plainGit;
  Layout layout;
  Shelf shelf{layout, scratch, shares, project, account.home};
  Caches caches;
  std::optional<ImageRoot> imageRoot;
  /// Of programs on the host's PATH, by others of the same names.
  std::vector<std::string> replacements;
};

View::Parts::Parts(const Project& project, const Settings& settings, LiveStages& stages,
                   const Image* image)
    : project(project),
      settings(settings),
      stages(stages),
      image(image),
      shares(project, settings),
      home(lastingHome(project, settings.run)) {
  if (settings.run.direct) {
    plainGit.emplace(GitPlace{project}, StageGit::Options{.signs = settings.run.gpgAgent});
  } else {
    stage(*shares.around(project.root));
  }
  for (const Share& share : shares.all()) {
    if (!share.isStaged) maskOrStage(share);
  }
  std::erase_if(masked, [this](const Path& path) { return shares.around(path)->isStaged; });
  keepOutermost(masked, shares);
  requireFewMounts(masked.size(), masked.size());
  // While the stages are being refreshed.
  if (settings.run.caches) caches.mount(shelf, home.parent_path());
  if (image != nullptr) {
    imageRoot.emplace(*image, keyOfWorkspace(project, settings.run), caches.overlay());
  }
  if (settings.run.preset) welcome(*settings.run.preset);
}

void View::Parts::welcome(const Preset& preset) {
  const policy::AccessRules rules = rulesFor({account.home, Share::ReadOnly});
  agent.emplace(SettingsCopy::Order{preset, project, rules, account.home, home, exposed()},
                settings.run.profile.empty());
}

std::vector<Path> View::Parts::exposed() const {
  // The state folder holds every private home and stage.
  std::vector<Path> folders = {project.root, stateFolder()};
  for (const Share& share : shares.all()) {
    if (share.mode == Share::Writable) folders.push_back(share.path);
  }
  return folders;
}

Project View::Parts::projectOf(const Share& share) const {
  if (share.path == project.root) return project;
  return {share.path, {{share.path}, project.spellings.home}, project.owner};
}

policy::AccessRules View::Parts::rulesFor(const Share& share) const {
  policy::AccessRules rules = settings.access;
  if (share.path == project.root) return rules;
  rules.writable = share.mode == Share::Writable;
  // `--allow .env` names the project's, and no other.
  std::erase_if(rules.allow, [](const std::string& glob) {
    return !glob.starts_with('/') && !glob.starts_with('~') && !glob.starts_with('*');
  });
  return projectOf(share).localise(rules);
}

void View::Parts::stage(const Share& share) {
  StageGit::Options git{.signs = settings.run.gpgAgent};
  const Runtime runtime = settings.enclosure.runtime;
  git.isForeign = image != nullptr || runtime == Runtime::Gvisor || runtime == Runtime::Vm;
  for (const Share& other : shares.all()) git.shares.push_back(other.path);
  shares.markStaged(share.path);
  stages.add(projectOf(share), settings.stage, rulesFor(share), git);
}

void View::Parts::maskOrStage(const Share& share) {
  ShareSurvey survey = ShareSurvey::of(share, shares, rulesFor(share));
  const bool guardsGit = settings.run.protectGit && !settings.run.direct;
  const bool isGuarded = guardsGit && share.mode == Share::Writable;
  if (isGuarded && survey.isInGitFolder) {
    throw std::runtime_error(fmt::format(
        "cannot share {} writable, as your git would obey what is written there; share it "
        "read-only, or add --no-protect-git",
        share.path.native()));
  }
  if (isGuarded && survey.holdsRepository) return stage(share);
  masked.merge(survey.masked);
  if (guardsGit) masked.merge(survey.gitFolders);
}

void View::Parts::lay() {
  imageRoot ? imageRoot->lay(layout) : laySystem(layout);
  layHome();
  stages.goLive(imageRoot ? &imageRoot->overlay() : caches.overlay());
  for (const Share& share : shares.all()) layShare(share);
  for (const Path& path : masked) layMask(path);
  laySurroundings();
  requireFewMounts(layout.size(), masked.size());
}

void View::Parts::layTools(Interior& interior) {
  if (settings.run.toolchains) shelveToolchains(shelf, interior);
  caches.lay(shelf, layout, interior);
  const std::string& given = interior.command.at(0);
  const bool isPath = given.find('/') != std::string::npos;
  const std::string program = isPath ? (Path(interior.folder) / given).native() : given;
  if (agent) {
    shelveAgent(shelf, *settings.run.preset, program);
  } else if (settings.run.toolchains) {
    shelvePackagesOf(shelf, program);
  }
  const LostPrograms lost(shelf);
  requireProgram(program, layout, account.home);
  const auto setsPath = [](const std::string& it) { return it.starts_with("PATH="); };
  if (std::ranges::none_of(settings.run.variables, setsPath)) replacements = lost.replacements();
  if (!layout.find(account.shell) || account.shell.ends_with("/nologin")) account.shell = "/bin/sh";
}

// The host's programs were built for its libraries. Only an agent that the image lacks is tried.
void View::Parts::layToolsInImage(Interior& interior) {
  caches.lay(shelf, layout, interior);
  std::string& program = interior.command.at(0);
  if (!agent || imageRoot.value().hasProgram(program, layout)) return;
  program = findAgent(*settings.run.preset, project);
  shelveAgentAlone(shelf, *settings.run.preset, program);
}

void View::Parts::layHome() {
  layout.noteMountPointsIn(mountPoints);
  const Trail trail = follow(account.home);
  layout.mount(trail.end, {Layout::Mount::Kept, true, home});
  layout.link(trail.links);
  // An XDG variable may point into a folder of the system's.
  for (const Path& place : ownPlaces()) {
    const Trail own = follow(place);
    if (own.exists && layout.shows(own.end) && is_directory(own.end)) {
      layout.mount(own.end, {Layout::Mount::Memory});
    }
  }
}

void View::Parts::layShare(const Share& share) {
  const bool writable = share.mode == Share::Writable;
  layout.link(share.links);
  if (LiveStage* staged = stages.of(share.path)) {
    layout.mount(share.path,
                 {Layout::Mount::Staged, writable, staged->source(), staged->lookout()});
    for (const Mount& it : staged->git().mounts(writable)) {
      layout.mount(it.place, {Layout::Mount::Kept, it.kind == Mount::Writable, it.source});
      masked.erase(it.place);
    }
  } else if (share.mode == Share::Snapshot) {
    const Path copy = scratch.reserve();
    copyTree(share.path, scratch.folder(), copy.filename(), masked);
    layout.mount(share.path, {Layout::Mount::Kept, true, copy});
  } else {
    if (writable) noteExposed(share.path);
    layout.mount(share.path, {Layout::Mount::Host, writable});
  }
}

// Where the home or a share lies around the project, that serves.
void View::Parts::laySurroundings() {
  LiveStage* staged = stages.of(project.root);
  if (staged == nullptr || !settings.access.writable) return;
  const std::optional<Mount> around = staged->git().surroundings();
  if (around && layout.isVacant(around->place)) {
    layout.mount(around->place, {Layout::Mount::Kept, true, around->source});
  }
}

void View::Parts::layMask(const Path& path) {
  if (shares.has(path)) return;
  const Path blank = scratch.reserve();
  if (hasType(path, S_IFDIR)) {
    makeFolders(scratch.folder(), blank.filename());
  } else {
    openIn(scratch.folder(), blank.filename().native(), O_WRONLY | O_CREAT | O_EXCL);
  }
  layout.mount(path, {Layout::Mount::Kept, false, blank});
}

std::string View::Parts::listed(Share::Mode mode) const {
  std::vector<std::string> paths;
  for (const Share& share : shares.all()) {
    if (!share.isStaged && share.mode == mode) paths.push_back(share.path);
  }
  return fmt::to_string(fmt::join(paths, ", "));
}

View::View(const Project& project, const Settings& settings, LiveStages& stages, const Image* image)
    : parts_(std::make_unique<Parts>(project, settings, stages, image)) {}

View::~View() = default;

void View::furnish(Sandbox& sandbox, Interior& interior) {
  parts_->lay();
  const Account& account = parts_->account;
  const Path& root = parts_->project.root;
  Layout& layout = parts_->layout;
  std::error_code gone;
  const Path current = std::filesystem::current_path(gone);
  interior.folder = isWithin(current, root) && layout.find(current) ? current : root;
  if (parts_->imageRoot) {
    parts_->layToolsInImage(interior);
    parts_->imageRoot->furnish(sandbox, interior, layout, account.home);
  } else {
    parts_->layTools(interior);
    furnishSystem(sandbox, account);
  }

  furnishTerminfo(account.home, sandbox, interior);
  StageGit& git = parts_->plainGit ? *parts_->plainGit : parts_->stages.of(root)->git();
  std::ranges::move(git.settings(), std::back_inserter(sandbox.mounts));
  for (const auto& variable : git.environment()) interior.environment.insert(variable);
  parts_->plainGit.reset();
  if (parts_->agent) parts_->agent->furnish(sandbox, interior);
  layout.furnish(sandbox);

  interior.writable = layout.writable();
  interior.writable.emplace_back("/dev");
  interior.sockets = parts_->shares.sockets();
  interior.environment.insert({{"HOME", account.home},
                               {"PATH", innerSearchPath(layout, account.home)},
                               {"USER", account.name},
                               {"LOGNAME", account.name},
                               {"SHELL", account.shell}});
}

void View::clearWay(Sandbox& sandbox) const {
  parts_->layout.clearWayInRoot(sandbox);
}

const Image* View::image() const {
  return parts_->image;
}

void View::confirm() {
  parts_->layout.confirm();
}

std::vector<Term> View::terms() const {
  std::vector<Term> terms = parts_->agent ? parts_->agent->terms() : std::vector<Term>();
  if (parts_->imageRoot) std::ranges::move(parts_->imageRoot->terms(), std::back_inserter(terms));
  for (const LiveStage& stage : parts_->stages.all()) {
    for (auto& [label, text] : stage.terms()) terms.push_back({label, text});
  }
  std::vector<std::string> masks;
  for (const Path& path : parts_->masked) {
    const Path& root = parts_->project.root;
    masks.push_back(isWithin(path, root) ? path.lexically_relative(root) : path);
  }
  const std::string writable = parts_->listed(Share::Writable);
  terms.insert(
      terms.end(),
      {{"Writable",
        writable.empty() ? "" : writable + " (writes land at once: no review, undo or git guard)"},
       {"Readable", parts_->listed(Share::ReadOnly)},
       {"Snapshot", parts_->listed(Share::Snapshot)},
       {"Masked", policy::listSome(masks, kMaxNamedMasks)},
       {"Tools", listedWith(parts_->shelf.labels(), "read-only")},
       {"Caches", listedWith(parts_->caches.names(), "nothing flows back")}});
  for (const std::string& sentence : parts_->replacements) terms.push_back({"PATH", sentence});
  terms.push_back({"Home", "private, kept in " + parts_->home.native()});
  std::erase_if(terms, [](const Term& term) { return term.text.empty(); });
  return terms;
}

std::vector<Path> View::exposed() const {
  return parts_->exposed();
}

void View::serve(ipc::Loop& loop) {
  if (parts_->agent) parts_->agent->serve(loop);
}

std::vector<policy::PathGrant> View::grants() const {
  std::vector<policy::PathGrant> grants;
  if (parts_->agent) grants = parts_->agent->grants();
  if (const Path& layers = parts_->caches.layers(); !layers.empty()) {
    grants.push_back({layers, policy::Rights::Write});
  }
  if (const Path& own = parts_->scratch.path(); !own.empty()) {
    grants.push_back({own, policy::Rights::Write});
    grants.push_back({own.parent_path(), policy::Rights::RemoveEmptyFolders});
  }
  return grants;
}

std::vector<std::string> View::sweep() {
  std::vector<std::string> warnings = parts_->stages.end();
  if (parts_->agent) std::ranges::move(parts_->agent->end(), std::back_inserter(warnings));
  for (const auto& [place, mount] : parts_->layout.takeLifted()) {
    warnings.push_back(
        fmt::format("{} was replaced or removed from outside during the run, so the sandbox could "
                    "{} what took its place",
                    place.native(), mount.kind == Layout::Mount::Kept ? "read" : "change"));
  }
  if (!parts_->scratch.remove()) {
    warnings.push_back(fmt::format("could not remove {}; the next run will try again",
                                   parts_->scratch.path().native()));
  }
  return warnings;
}

}  // namespace supervisor
