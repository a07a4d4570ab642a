#include "fsworker/git/start.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "fsworker/git/carried.h"
#include "fsworker/git/hooks.h"
#include "fsworker/git/lfs.h"
#include "fsworker/git/offer.h"
#include "fsworker/git/review.h"
#include "ipc/git_file.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;
using ipc::bytes;

std::string trackedBelow(std::string_view tracked, std::string_view subfolder) {
  if (subfolder.empty()) return std::string(tracked);
  std::string below;
  for (const std::string_view path : split(tracked, '\0')) {
    if (path.starts_with(subfolder)) below.append(path.substr(subfolder.size())) += '\0';
  }
  return below;
}

// Not by the repository's word, which could have any file of the host's copied in.
std::string userFile(const Site& site, const Config& config, const Path& base, const char* key,
                     const char* usualName) {
  Path file = site.configHome / "git" / usualName;
  for (const Config::Setting& it : config.settings()) {
    if (it.key == key && !it.isLocal) file = base / pathOf(site.git, it.value);
  }
  return readText(file);
}

void fillIgnoreFiles(ipc::GitSurvey::Builder survey, const Repository* repository) {
  const std::string subfolder = repository != nullptr ? repository->subfolder : "";
  std::vector<std::pair<std::string, std::string>> files = {
      {subfolder, ipc::copy(survey.asReader().getUserIgnore())}};
  if (repository != nullptr) {
    // These go only to the review, so the repository may choose.
    if (const auto chosen = repository->config.get("core.excludesfile")) {
      files[0].second = readText(repository->workTree / pathOf(repository->git, *chosen));
    }
    files.emplace_back(subfolder, readText(repository->common / "info/exclude"));
    for (size_t end = 0; end < subfolder.size(); end = subfolder.find('/', end) + 1) {
      files.emplace_back(subfolder.substr(end),
                         readText(repository->workTree / subfolder.substr(0, end) / ".gitignore"));
    }
  }
  auto list = survey.initIgnoreFiles(ipc::count(files));
  for (unsigned i = 0; i < list.size(); ++i) {
    list[i].setPrefix(bytes(files[i].first));
    list[i].setText(bytes(files[i].second));
  }
}

Refs keptRefs(const Site& site, const Repository& repository) {
  if (readBase(site, repository.name) == Head()) return {};
  const std::string start = fmt::format("refs/jailbox/{}/", site.stage);
  Refs refs = readTips(repository.git, {start}).refs;
  std::erase_if(refs, [&](const auto& ref) { return !ref.first.starts_with(start); });
  return refs;
}

bool liesIn(std::string_view path, std::string_view place) {
  if (place.ends_with('/')) place.remove_suffix(1);
  return path.starts_with(place) && (path.size() == place.size() || path[place.size()] == '/');
}

// If HEAD went on to the buyer's, the next `commit -a` inside would take back their change to it.
std::string laggingFile(const Site& site, const Repository& repository, const Head& head,
                        const Words& behind) {
  const Head base = readBase(site, repository.name);
  if (behind.empty() || base.id == head.id) return {};
  for (const Difference& it : differencesBetween(repository.withReceived(site), base.id, head.id)) {
    std::string path = repository.inProject(it.path);
    if (std::ranges::any_of(behind, std::bind_front(liesIn, path))) return path;
  }
  return {};
}

// Only looked at: what it holds is the agent's.
Path gitFolderOf(const Site& site, const Repository& repository) {
  return repository.subfolder.empty() ? site.files / repository.name / ".git"
                                      : site.folder / ipc::kGitOuter;
}

bool hasGitFolder(const Site& site, const Repository& repository) {
  const Path folder = gitFolderOf(site, repository);
  std::error_code missing;
  return fs::exists(folder / "HEAD", missing) && !fs::is_empty(folder / "HEAD", missing) &&
         fs::exists(folder / "refs", missing) &&
         fs::exists(folder / "objects/info/alternates", missing);
}

// A file that is missing is newer than all.
std::pair<time_t, long> changeTimeOf(const Path& file) {
  struct stat status {};
  if (lstat(file.c_str(), &status) < 0) return {std::numeric_limits<time_t>::max(), 0};
  return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

// Whether the index and the files with stand-ins are as the last start has left them.
bool areTwinsSettled(const Site& site, const Repository& repository, const Words& replaced) {
  if (replaced.empty()) return true;
  const auto settled = changeTimeOf(site.offered(repository.name) / "held");
  return changeTimeOf(gitFolderOf(site, repository) / "index") < settled &&
         std::ranges::all_of(replaced, [&](const std::string& path) {
           return changeTimeOf(site.files / repository.inProject(path)) < settled;
         });
}

// They are mostly those of the last start.
Tips currentTips(const Site& site, const Repository& repository) {
  if (site.folder.empty()) return {};
  if (const std::optional<Offer> held = readOffer(site.offered(repository.name) / "held")) {
    Tips last = tipsOf(*held);
    if (hasTips(repository.folder, repository.common, last)) return last;
  }
  return readTips(repository.git);
}

}  // namespace

void Start::note(const std::string& name, const std::exception& error) {
  notes_.push_back(fmt::format("git will not work in {}: {}",
                               name.empty() ? "the sandbox" : name + "/", error.what()));
}

std::optional<Start::Checkout> Start::open(const std::string& name) try {
  Pending listing(site_.git.inWorkTree(Repository::workTreeOf(site_, name)),
                  {"ls-files", "-z", "--recurse-submodules"});
  Repository repository = Repository::open(site_, name);
  repository.requireOwn(site_);
  Tips tips = currentTips(site_, repository);
  std::string tracked = listing.output();
  // A folder that the repository above knows nothing of is not a part of it.
  if (!repository.subfolder.empty() && trackedBelow(tracked, repository.subfolder).empty()) {
    return std::nullopt;
  }
  return Checkout{std::move(repository), std::move(tips), std::move(tracked)};
} catch (const std::runtime_error& error) {
  note(name, error);
  return std::nullopt;
}

void Start::survey(ipc::GitSurvey::Builder survey) {
  if (Repository::findTop(site_)) top_ = open("");
  if (!top_) usersConfig_.emplace(site_.git);
  const Config& config = this->config();
  const Path base = top_ ? top_->repository.workTree : site_.project;
  survey.setUserConfig(bytes(configText(userSettings(config, site_.signs))));
  survey.setUserIgnore(bytes(userFile(site_, config, base, "core.excludesfile", "ignore")));
  survey.setUserAttributes(
      bytes(userFile(site_, config, base, "core.attributesfile", "attributes")));
  fillIgnoreFiles(survey, top());
  if (!top_) return;
  survey.setTop(bytes(base.native()));
  survey.setTracked(bytes(trackedBelow(top_->tracked, top_->repository.subfolder)));
}

void Start::addTracked(const Words& nested, ipc::GitSurvey::Builder survey) const {
  std::string all = ipc::copy(survey.asReader().getTracked());
  for (const std::string& name : nested) {
    // Apart, so that offer() is the one to say what is wrong with it.
    const std::optional<Checkout> checkout = name.empty() ? std::nullopt : Start(site_).open(name);
    if (!checkout) continue;
    for (const std::string_view path : split(checkout->tracked, '\0')) {
      all.append(checkout->repository.inProject(path)) += '\0';
    }
  }
  survey.setTracked(bytes(all));
}

void Start::packAhead() try {
  if (top_ && !site_.folder.empty()) topSieve_.emplace(site_, top_->repository, top_->tips);
} catch (const std::runtime_error&) {
  // offer() tries again, and has a reply in which to say why.
}

// Whether the stage's .git needs furnishing.
bool Start::offerOne(const Checkout& checkout, const Words& absent, const Words& replaced) {
  const auto& [repository, tips, tracked] = checkout;
  const Path folder = site_.offered(repository.name);
  std::optional<HistorySieve> own;
  HistorySieve& sieve =
      repository.name.empty() && topSieve_ ? *topSieve_ : own.emplace(site_, repository, tips);
  const Refs& twins = sieve.finish(absent, replaced);
  Offer offer = makeOffer(repository, tips, absentOf(repository, tracked, absent), site_.signs);
  for (const auto& [id, twin] : twins) offer.refs[std::string(kReplaceRefs) + id] = twin;
  if (!twins.empty() || !replaced.empty() || !repository.subfolder.empty()) {
    addHooks(offer, sieve.twinnedPaths(), fs::exists(lfsStoreOf(repository)));
    joinHooks(site_, repository, tracked, offer);
  }
  if (readOffer(folder / "held") == offer && hasGitFolder(site_, repository) &&
      readBase(site_, repository.name) == offer.head &&
      areTwinsSettled(site_, repository, absentOf(repository, tracked, replaced))) {
    return false;
  }
  fs::create_directories(folder / "objects");
  fs::create_directories(site_.received(repository.name) / "objects/pack");
  makeIndex(repository, tips.head, folder / "index");
  writeOffer(folder / "offer", offer);
  return true;
}

// A run sees the cached history of every repository that the stage was ever given.
void Start::forgetHidden(const Words& absent) const {
  for (const std::string& name : site_.roster()) {
    if (name.empty() || std::ranges::none_of(absent, std::bind_front(liesIn, name))) continue;
    fs::remove_all(site_.offered(name));
    fs::remove_all(site_.received(name));
  }
}

void Start::offer(ipc::ToGit::Offer::Reader request, ipc::FromGit::Offered::Builder reply) {
  const Words absent = ipc::copy(request.getAbsent());
  const Words replaced = ipc::copy(request.getReplaced());
  const Words behind = ipc::copy(request.getBehind());
  std::map<std::string, std::string> roster;
  std::map<std::string, Refs> kept;
  std::map<std::string, std::string> lagging;
  forgetHidden(absent);
  const auto add = [&](const std::optional<Checkout>& checkout) {
    if (!checkout) return;
    const std::string& name = checkout->repository.name;
    try {
      if (offerOne(*checkout, absent, replaced)) {
        kept[name] = keptRefs(site_, checkout->repository);
        lagging[name] = laggingFile(site_, checkout->repository, checkout->tips.head, behind);
        offered_.push_back(name);
      }
      roster[name] = checkout->repository.common;
    } catch (const std::runtime_error& error) {
      note(name, error);
    }
  };
  add(top_);
  for (const std::string& name : ipc::copy(request.getNested())) add(open(name));
  dropUnsifted(site_);

  ipc::Draft<ipc::GitRoster> stored;
  if (roster.contains("")) stored->setTop(bytes(top_->repository.workTree.native()));
  fillPairs(stored->initRepositories(ipc::count(roster)), roster);
  const std::string text = ipc::gitFileOf(stored.encode());
  if (readText(site_.folder / ipc::kGitRoster) != text)
    writeDurably(site_.folder / ipc::kGitRoster, text);

  auto bases = reply.initBases(ipc::count(offered_));
  for (unsigned i = 0; i < bases.size(); ++i) {
    const Head base = readBase(site_, offered_[i]);
    bases[i].setRepository(bytes(offered_[i]));
    bases[i].setBranch(bytes(base.branch));
    bases[i].setHead(bytes(base.id));
    bases[i].setLagging(bytes(lagging[offered_[i]]));
    fillPairs(bases[i].initRefs(ipc::count(kept[offered_[i]])), kept[offered_[i]]);
  }
  ipc::fill(reply.initNotes(ipc::count(notes_)), notes_);
}

void Start::confirm(const Words& followed) const {
  for (const std::string& name : offered_) {
    const Path folder = site_.offered(name);
    if (std::ranges::count(followed, name) > 0) {
      writeBase(site_, name, readOffer(folder / "offer").value().head);
    }
    fs::rename(folder / "offer", folder / "held");
    fs::remove(folder / "index");
  }
}

bool Start::hasHeadMoved() const {
  if (!top_) return false;
  // A checkout changes the files first, and holds this lock meanwhile.
  if (fs::exists(top_->repository.folder / "index.lock")) return true;
  if (hasTips(top_->repository.folder, top_->repository.common, top_->tips)) return false;
  const Head head = readHead(top_->repository.git);
  return head != top_->tips.head && head != readBase(site_, "");
}

}  // namespace fsworker::git
