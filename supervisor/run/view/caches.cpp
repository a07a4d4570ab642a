#include "supervisor/run/view/caches.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "supervisor/helpers/cgroup_site.h"
#include "supervisor/record/files.h"
#include "supervisor/record/spares.h"
#include "supervisor/record/trees.h"
#include "supervisor/run/view/cache_secrets.h"
#include "supervisor/run/view/pnpm_store.h"
#include "supervisor/run/view/user_folders.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

// A link, whose text is the ID of the boot. The journal has it before it has any later file.
constexpr const char* kUnsyncedMark = "unsynced";

// A cache may hold its own path, so it keeps that if its package manager can be told.
Caches::Cache locate(const CacheKind& kind, const Path& home) {
  const Path usual = home / kind.usual;
  Path source = pathInVariable(kind.variable);
  if (const Path root = pathInVariable(kind.rootVariable); source.empty()) {
    source = root.empty() ? userFolder(home, kind.usual) : root / kind.fromRoot;
  }
  const bool isTold = source != usual && *kind.variable != '\0';
  std::string key = kind.usual;
  std::ranges::replace(key, '/', '-');
  return {&kind, source, isTold ? source : usual, isTold ? kind.variable : "",
          key.substr(key.starts_with('.') ? 1 : 0)};
}

// In another's, such as one that `sudo npm` has made, the sandbox could not write.
bool isOwnFolder(const Path& path) {
  const auto status = statusOf(path);
  return status && S_ISDIR(status->st_mode) && status->st_uid == geteuid();
}

std::vector<Caches::Cache> findCaches(const Shelf& shelf) {
  const Path store = pnpmStoreOf(shelf.project(), shelf.home());
  std::vector<Caches::Cache> candidates;
  // The settings that name it may lie in a project, of dotfiles, that a sandbox has written.
  if (!matchesBelow(store, "v[0-9]*/files").empty()) {
    candidates.push_back({&pnpmStoreKind(), store, store, "", pnpmStoreKind().usual});
  }
  for (const CacheKind& kind : knownCaches()) candidates.push_back(locate(kind, shelf.home()));
  std::vector<Caches::Cache> found;
  for (Caches::Cache& cache : candidates) {
    if (!statusOf(cache.source)) continue;
    const Trail trail = follow(cache.source);
    const auto overlaps = [&](const Caches::Cache& other) {
      return isWithin(other.source, cache.source) || isWithin(cache.source, other.source);
    };
    if (!isOwnFolder(trail.end) || !shelf.admits(trail) || std::ranges::any_of(found, overlaps) ||
        isGeneralFolder(trail.end, shelf.home())) {
      continue;
    }
    if (const std::string where = whereTokenIsSet(*cache.kind, shelf.home()); !where.empty()) {
      showWarning(
          fmt::format("the sandbox goes without {}'s cache, as an address in {} may hold a token",
                      cache.kind->name, where));
      continue;
    }
    found.push_back(std::move(cache));
  }
  return found;
}

// As Overlay wants them. The lower layer is the user's cache itself.
void prepareLayers(int layers, const Caches::Cache& cache) {
  const ipc::Fd folder = makeFolders(layers, cache.folder.filename());
  // The sandbox can change the mode of the upper layer.
  if (fchmodat(folder.get(), "data/upper", S_IRWXU, 0) < 0) makeFolders(folder.get(), "data/upper");
  for (const char* name : {"data/work", "data/tree"}) makeFolders(folder.get(), name);
  const Path lower = follow(cache.source).end;
  makeScreen(folder.get(), *cache.kind, lower);
  if (linkText(folder.get(), "lower") == lower) return;
  unlinkat(folder.get(), "lower", 0);
  ipc::check(symlinkat(lower.c_str(), folder.get(), "lower"), cache.folder.native());
}

std::vector<Path> foldersOf(const std::vector<Caches::Cache>& caches) {
  std::vector<Path> folders(caches.size());
  std::ranges::transform(caches, folders.begin(), &Caches::Cache::folder);
  return folders;
}

bool holdsAdditions(const Path& folder) {
  const ipc::Fd upper = openSubfolder(AT_FDCWD, folder / "data/upper");
  return upper ? !entriesOf(upper.get()).empty() : errno != ENOENT;
}

}  // namespace

Caches::~Caches() {
  if (layers_.empty()) return;
  try {
    // It waits for all that is on its way to that disk, which most runs can be spared.
    if (std::ranges::any_of(pathsIn(layers_), holdsAdditions) && syncfs(lock_.get()) < 0) return;
    unlinkat(lock_.get(), kUnsyncedMark, 0);
  } catch (const std::system_error&) {
    // The mark stays.
  }
}

void Caches::markUnsynced(const Path& layers) const {
  const std::string boot = bootOfHost();
  const std::string marked = linkText(lock_.get(), kUnsyncedMark);
  if (marked == boot) return;
  if (!marked.empty()) {
    showWarning("the machine went down while this home's caches were in use, so they start afresh");
    for (const Path& folder : pathsIn(layers)) {
      if (!hasType(folder, S_IFDIR) || removeTree(lock_.get(), folder.filename())) continue;
      ipc::throwErrno("cannot remove " + folder.native());
    }
    unlinkat(lock_.get(), kUnsyncedMark, 0);
  }
  ipc::check(symlinkat(boot.c_str(), lock_.get(), kUnsyncedMark), layers.native());
}

// An upper layer must not be mounted twice, so runs that share a home at one time have one each.
Path Caches::claimLayers(const Path& shelter) {
  const ipc::Fd parent = openIn(AT_FDCWD, shelter.native(), O_PATH | O_DIRECTORY);
  for (unsigned number = 1;; ++number) {
    const Path name = Path("caches") / std::to_string(number);
    lock_ = makeFolders(parent.get(), name);
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) return shelter / name;
    if (errno != EWOULDBLOCK) ipc::throwErrno("cannot lock " + (shelter / name).native());
  }
}

void Caches::mount(const Shelf& shelf, const Path& shelter) {
  caches_ = findCaches(shelf);
  if (caches_.empty()) return;
  const Path layers = claimLayers(shelter);
  markUnsynced(layers);
  layers_ = layers;
  for (Cache& cache : caches_) cache.folder = layers / cache.folder;
  try {
    for (const Cache& cache : caches_) prepareLayers(lock_.get(), cache);
    overlay_.emplace(foldersOf(caches_));
  } catch (const std::runtime_error&) {
    dropUnmountable();
    if (!caches_.empty()) overlay_.emplace(foldersOf(caches_));
  }
}

void Caches::dropUnmountable() {
  std::string sources;
  std::string cause;
  std::erase_if(caches_, [&](const Cache& cache) {
    try {
      prepareLayers(lock_.get(), cache);
      const Overlay trial({cache.folder});
      return false;
    } catch (const std::runtime_error& error) {
      sources += (sources.empty() ? "" : ", ") + cache.source.native();
      cause = error.what();
      return true;
    }
  });
  if (sources.empty()) return;
  showWarning(
      fmt::format("the sandbox goes without the packages in {} ({}); --no-caches saves "
                  "the attempt",
                  sources, cause));
}

void Caches::lay(Shelf& shelf, Layout& layout, Interior& interior) const {
  const Path store = pnpmStoreOf(shelf.project(), shelf.home());
  bool hasStore = isWithin(store, shelf.home()) || layout.writes(layout.resolve(store));
  for (size_t i = 0; i < caches_.size(); ++i) {
    const Cache& cache = caches_[i];
    const Path place = layout.resolve(cache.place);
    // Nothing may cover what the user has shared there, or make a mount point in it.
    if (layout.shows(place) && place != follow(cache.source).end) continue;
    layout.mount(place,
                 {Layout::Mount::Kept, true, cache.folder / "data/tree", overlay()->lookoutOf(i)});
    if (!cache.variable.empty()) interior.environment.emplace(cache.variable, cache.place);
    // Or it warns at each install that it cannot link from there into the project.
    if (cache.kind->name == std::string_view("uv"))
      interior.environment.emplace("UV_LINK_MODE", "copy");
    hasStore |= cache.source == store;
  }
  if (hasStore && statusOf(store)) pointPnpmAt(store, shelf);
}

std::vector<std::string> Caches::names() const {
  std::vector<std::string> names;
  for (const Cache& cache : caches_) {
    if (std::ranges::count(names, cache.kind->name) == 0) names.emplace_back(cache.kind->name);
  }
  return names;
}

}  // namespace supervisor
