#include "fsworker/git/sieve.h"

#include <fmt/format.h>

#include <algorithm>

#include "fsworker/git/blanks.h"
#include "fsworker/git/history.h"
#include "fsworker/git/lfs.h"
#include "fsworker/git/messages.h"
#include "ipc/digest.h"
#include "ipc/git_file.h"
#include "policy/scan/secrets.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;

// Raised when more is kept out than before, so that the stages that exist are sifted again.
constexpr int kEdition = 2;

constexpr const char* kTwinnedFile = "twinned";

std::string rulesOf(const Site& site) {
  return ipc::sha256Hex(fmt::format("{} {} {} {}\n{}\n\n{}", JAILBOX_VERSION, kEdition,
                                    site.standInKey, site.exclude.size(),
                                    fmt::join(site.exclude, "\n"), fmt::join(site.allow, "\n")));
}

bool holdsSecret(const Piece& piece) {
  return !policy::findSecrets(piece.window, 1).empty();
}

// A folder's path ends in "/".
bool covers(const std::set<std::string, std::less<>>& places, std::string_view path) {
  for (size_t end = path.find('/'); end != path.npos; end = path.find('/', end + 1)) {
    if (places.contains(path.substr(0, end + 1))) return true;
  }
  return places.contains(path);
}

}  // namespace

HistorySieve::HistorySieve(const Site& site, const Repository& repository, const Tips& tips)
    : site_(site),
      repository_(repository),
      tips_(tips),
      cache_(site.offered(repository.name)),
      treatments_(site.exclude, site.allow),
      sifting_(Sifting::read(site, repository.name)) {
  // What a start has left half done is not known.
  const bool doubtsAll = sifting_.rules != rulesOf(site) || fs::exists(cache_ / kUnsifted);
  // Without the record, nothing says what the cache has lost to twins.
  if (sifting_.rules.empty()) fs::remove(tipsRecordOf(site, repository));
  const bool wasDeepened = !fs::exists(tipsRecordOf(site, repository));
  cacheHistory(site, repository, tips);
  if (!doubtsAll && !fs::exists(cache_ / kUnsifted)) return;
  writeText(cache_ / kUnsifted, "");
  bare_ = makeBare();
  if (doubtsAll) bringOriginalsBack();
  hasAllVersions_ = doubtsAll || wasDeepened;
  listVersions(hasAllVersions_ ? allTips() : tips.lines() + linesOf(sifting_.tips, "^"));
  if (!repository.subfolder.empty()) narrowToSubfolder();
  scanVersions();
}

// It has no remote, so git asks nobody for what a partial clone lacks.
Git HistorySieve::makeBare() const {
  const Path folder = site_.received(repository_.name) / "bare";
  const std::string format = repository_.config.get("extensions.objectformat").value_or("sha1");
  for (const Path& it : {folder / "refs", cache_ / "objects/pack", cache_ / kTwinsFolder}) {
    fs::create_directories(it);
  }
  writeText(folder / "HEAD", "ref: refs/heads/none\n");
  writeText(folder / "config", fmt::format("[core]\nbare\nrepositoryformatversion = 1\n"
                                           "[extensions]\nobjectformat = {}\n",
                                           format));
  writeText(folder / "shallow", readOwnText(repository_.common / "shallow"));
  return site_.git.with("GIT_DIR", folder.native()).withObjects(cache_ / "objects", {});
}

// Only so can git follow a history in which a commit has a twin.
Git HistorySieve::withTwins() const {
  std::string refs;
  for (const auto& [id, twin] : sifting_.twins) {
    refs += fmt::format("{} {}{}\n", twin, kReplaceRefs, id);
  }
  writeText(site_.received(repository_.name) / "bare/packed-refs", refs);
  return bare_->withObjects(cache_ / "objects", {cache_ / kTwinsFolder}).withReplacements();
}

// --allow may name them now. Those that the project has lost stay as they are.
void HistorySieve::bringOriginalsBack() {
  for (const std::string& id : cacheObjects(site_, repository_, *bare_, twinned())) {
    removeTwin(cache_ / kTwinsFolder, id, sifting_.twins);
  }
  fs::remove_all(cache_ / "lfs");
}

std::string HistorySieve::allTips() const {
  return tips_.lines() + linesOf(sifting_.tips);
}

Ids HistorySieve::twinned() const {
  Ids ids;
  for (const auto& [id, twin] : sifting_.twins) ids.insert(id);
  return ids;
}

// It sifts the messages on its way.
void HistorySieve::listVersions(const std::string& revisions) {
  versions_.clear();
  const Git git = withTwins();
  const auto add = [&](Version version) { versions_.push_back(std::move(version)); };
  // The commits and the tags, and any tree or blob that a tag names.
  const std::string ids = git.run({"rev-list", "--ignore-missing", "--stdin", "--objects",
                                   "--no-object-names", "--filter=tree:0", "--missing=allow-any"},
                                  revisions);
  std::string commits;
  forEachObject(git, ids, [&](const Object& it, const Piece& piece) {
    if (it.type == "tree") return forEachVersionIn(git, it.id, add);
    if (it.type == "blob") return add({it.id, repository_.subfolder + it.id});
    if (it.type == "commit") commits.append(it.id) += '\n';
    if (!piece.isWhole) throw std::runtime_error("the message of " + it.id + " is over 16 MiB");
    if (!holdsSecret(piece)) return;
    const std::string twin = twinOfMessage(piece.bytes, site_.standInKey);
    if (twin != piece.bytes) storeTwin(*bare_, cache_ / kTwinsFolder, it, twin, sifting_.twins);
  });
  forEachNewVersion(withTwins(), commits, add);
}

// The cache has got no file yet. A blob that has ever been in the project is the project's.
void HistorySieve::narrowToSubfolder() {
  Ids own, others;
  for (const Version& it : versions_)
    (liesBeside(repository_, it.path) ? others : own).insert(it.id);
  for (const std::string& id : own) others.erase(id);
  removeBlanks(cache_, own);
  for (const std::string& id : presentAmong(withTwins(), linesOf(own))) own.erase(id);
  cacheObjects(site_, repository_, *bare_, own);

  const Ids cached = presentAmong(*bare_, linesOf(others));
  if (hasAllVersions_) {
    dropFromCache(site_, repository_, *bare_, cached);
    for (const std::string& id : others) removeTwin(cache_ / kTwinsFolder, id, sifting_.twins);
  } else {
    std::erase_if(
        others, [&](const auto& id) { return cached.contains(id) || sifting_.twins.contains(id); });
  }
  addBlanks(*bare_, cache_, others);
}

void HistorySieve::scanVersions() {
  std::set<std::string_view> seen;
  std::string ids;
  for (const Version& it : versions_) {
    if (liesBeside(repository_, it.path)) continue;
    if (seen.insert(it.id).second) ids.append(it.id) += '\n';
  }
  forEachObject(*bare_, ids, [&](const Object& blob, const Piece& piece) {
    if (!found_.contains(blob.id) && holdsSecret(piece)) found_.insert(blob.id);
  });
}

// Whether one is new that the rules alone would not hide.
bool HistorySieve::notePaths(const Words& paths) {
  bool isNew = false;
  for (const std::string& path : paths) {
    if (!repository_.name.empty() && !path.starts_with(repository_.name + '/')) continue;
    if (treatments_.access().standing(policy::RelativePath::parse(path)).hidden) continue;
    isNew |= sifting_.paths.insert(path).second;
  }
  return isNew;
}

Treatment HistorySieve::treatmentOf(std::string_view path, bool isAtHead) const try {
  const std::string own = repository_.inProject(path);
  if (covers(absent_, own)) return Treatment::Hidden;
  const bool isOutside = own.starts_with("../");
  const Treatment treatment =
      treatments_.of(policy::RelativePath::parse(isOutside ? path : own), isAtHead);
  if (isOutside) return std::max(treatment, Treatment::Source);
  return replaced_.contains(own) ? std::max(treatment, Treatment::Settings) : treatment;
} catch (const policy::Refused&) {
  return Treatment::Hidden;
}

HistorySieve::Suspects HistorySieve::suspects() const {
  Suspects suspects;
  std::map<std::string_view, Treatment> byPath;
  for (const auto& [id, path, isLink] : versions_) {
    const auto [known, isNew] = byPath.emplace(path, Treatment::Source);
    if (isNew) known->second = treatmentOf(path, false);
    // A link holds only a path, whatever its name.
    const Treatment treatment = isLink ? std::min(known->second, Treatment::Source) : known->second;
    if (treatment > Treatment::Source || (treatment == Treatment::Source && found_.contains(id))) {
      suspects[id] = std::max(suspects[id], treatment);
    }
  }
  if (suspects.empty() || tips_.head.id.empty()) return suspects;
  // One blob may have many names, as an empty one has. What the stage shows under any is no secret.
  forEachVersionIn(withTwins(), tips_.head.id, [&](const Version& it) {
    const auto suspect = suspects.find(it.id);
    if (suspect == suspects.end() || it.isLink || liesBeside(repository_, it.path)) return;
    suspect->second = std::min(suspect->second, treatmentOf(it.path, true));
  });
  return suspects;
}

void HistorySieve::hideAll(const std::string& blob) {
  storeTwin(*bare_, cache_ / kTwinsFolder, {blob, "blob"},
            Veil::standInForAll(blob, site_.standInKey), sifting_.twins);
}

void HistorySieve::makeTwins(const Suspects& suspects) {
  std::string ids;
  for (const auto& [id, treatment] : suspects) {
    if (treatment == Treatment::Hidden && sifting_.twins.contains(id)) hideAll(id);
    if (treatment != Treatment::Allowed) ids.append(id) += '\n';
  }
  forEachObject(*bare_, ids, [&](const Object& blob, const Piece& piece) {
    if (piece.bytes.empty() || sifting_.twins.contains(blob.id)) return;
    const Treatment treatment = suspects.at(blob.id);
    if (!piece.isWhole) {
      if (treatment > Treatment::Source || found_.contains(blob.id)) hideAll(blob.id);
      return;
    }
    const std::optional<std::string> content = lfsIdIn(piece.bytes);
    if (content && treatment > Treatment::Source) {
      fs::remove(lfsFile(cache_, *content));
      return hideAll(blob.id);
    }
    if (treatment == Treatment::Hidden) return hideAll(blob.id);
    const Veil veil = Veil::over(piece.bytes, treatment, site_.standInKey);
    if (veil.withholds) return hideAll(blob.id);
    if (veil.replaces()) storeTwin(*bare_, cache_ / kTwinsFolder, blob, veil.shown, sifting_.twins);
  });
}

// The pointer is hidden too, or a checkout would ask a server for what is left out.
void HistorySieve::siftLfsContent() {
  const auto isAllowed = [this](std::string_view path) {
    return treatmentOf(path, true) == Treatment::Allowed;
  };
  for (const Version& it : cacheLfsContent(site_, repository_, withTwins(), tips_, isAllowed)) {
    hideAll(it.id);
    versions_.push_back(it);
  }
}

std::string HistorySieve::twinnedPaths() const {
  return readText(site_.received(repository_.name) / kTwinnedFile);
}

void HistorySieve::noteTwinnedPaths() const {
  const std::string known = hasAllVersions_ ? "" : twinnedPaths();
  const std::vector<std::string_view> before = split(known, '\0');
  std::set<std::string_view> paths(before.begin(), before.end());
  for (const Version& it : versions_) {
    if (sifting_.twins.contains(it.id) && !liesBeside(repository_, it.path)) paths.insert(it.path);
  }
  std::string text;
  for (const std::string_view path : paths) text.append(path) += '\0';
  writeText(site_.received(repository_.name) / kTwinnedFile, text);
}

const Refs& HistorySieve::finish(const Words& absent, const Words& replaced) {
  const bool hasNewPath = std::max(notePaths(absent), notePaths(replaced));
  if (!bare_ && !hasNewPath) return sifting_.twins;
  writeText(cache_ / kUnsifted, "");
  if (!bare_) bare_ = makeBare();
  if (hasNewPath && !hasAllVersions_) listVersions(allTips());
  absent_ = {absent.begin(), absent.end()};
  replaced_ = {replaced.begin(), replaced.end()};

  makeTwins(suspects());
  siftLfsContent();
  noteTwinnedPaths();
  sifting_.rules = rulesOf(site_);
  const std::string tips = tips_.lines();
  for (const std::string_view tip : split(tips, '\n')) sifting_.tips.emplace(tip);
  // First, since only this record can lead back to an original.
  sifting_.write(site_, repository_.name);
  // Not only the new ones: a new commit may have brought one back under a name that does not tell.
  dropFromCache(site_, repository_, *bare_, presentAmong(*bare_, linesOf(twinned())));
  fs::remove(cache_ / kUnsifted);
  return sifting_.twins;
}

void dropUnsifted(const Site& site) {
  for (const fs::directory_entry& cache : fs::directory_iterator(site.folder / ipc::kGitOffered)) {
    if (!cache.is_directory() || !fs::exists(cache.path() / kUnsifted)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(cache)) {
      const Path name = entry.path().filename();
      if (name != kUnsifted && name != "held") fs::remove_all(entry);
    }
    fs::remove(site.folder / ipc::kGitReceived / cache.path().filename() / kSiftingFile);
  }
}

}  // namespace fsworker::git
