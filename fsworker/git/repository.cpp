#include "fsworker/git/repository.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "policy/text.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;

std::optional<uid_t> ownerOf(const Path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? std::optional(status.st_uid) : std::nullopt;
}

Git withoutDrivers(Git git, const Config& config) {
  for (const Config::Setting& setting : config.settings()) {
    if (fits(setting.key, "filter.*.*") || fits(setting.key, "merge.*.driver")) {
      git = git.withSetting(setting.key, "");
    }
  }
  return git;
}

bool isSame(const Path& one, const Path& other) {
  std::error_code missing;
  return fs::equivalent(one, other, missing);
}

// A `.git` file can name any folder, so only the word of that folder counts.
bool namesWorkTree(const Repository& it) {
  if (it.folder == it.common) {
    const std::optional<std::string> back = it.config.get("core.worktree");
    return it.folder == it.workTree / ".git" || (back && isSame(it.folder / *back, it.workTree));
  }
  const Path back = policy::trim(readText(it.folder / "gitdir"));
  return it.folder.parent_path() == it.common / "worktrees" &&
         isSame((it.folder / back).parent_path(), it.workTree);
}

}  // namespace

bool isWithin(const Path& path, const Path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::optional<Path> Repository::findTop(const Site& site) {
  if (ownerOf(site.project / ".git")) return site.project;
  // A repository of the whole home, as for dotfiles, is none of a project's business.
  const Path home = fs::weakly_canonical(site.home);
  for (Path top = site.project.parent_path(); !isWithin(home, top); top = top.parent_path()) {
    const std::optional<uid_t> owner = ownerOf(top / ".git");
    if (!owner) continue;
    return owner == ownerOf(site.project) && top != "/tmp" ? std::optional(top) : std::nullopt;
  }
  return std::nullopt;
}

Path Repository::workTreeOf(const Site& site, const std::string& name) {
  return name.empty() ? findTop(site).value_or(site.project) : site.project / name;
}

Repository Repository::open(const Site& site, const std::string& name) {
  const Path workTree = workTreeOf(site, name);
  const Git git = site.git.inWorkTree(workTree);
  // The usual case needs no asking.
  Path folder = workTree / ".git", common = folder;
  if (!fs::is_directory(fs::symlink_status(folder)) || fs::exists(folder / "commondir") ||
      !fs::exists(folder / "HEAD")) {
    folder = fs::canonical(workTree / git.line({"rev-parse", "--git-dir"}));
    common = fs::canonical(workTree / git.line({"rev-parse", "--git-common-dir"}));
  }
  const Config config(git);
  const bool isAbove = !isWithin(workTree, site.project);
  return {.name = name,
          .workTree = workTree,
          .folder = folder,
          .common = common,
          .subfolder = isAbove ? site.project.lexically_relative(workTree).native() + "/" : "",
          .config = config,
          .git = withoutDrivers(git, config)};
}

void Repository::requireOwn(const Site& site) const {
  const auto requireShared = [&](const Path& place) {
    const auto holdsIt = [&](const Path& share) { return isWithin(place, share); };
    if (holdsIt(site.project) || std::ranges::any_of(site.shares, holdsIt)) return;
    throw std::runtime_error(
        fmt::format(".git leads to {0}, which does not name this folder as its work tree; if you "
                    "made it so, add --mount {0}",
                    place.native()));
  };
  if (!namesWorkTree(*this)) requireShared(common);
  // Another repository's objects can be had only by their ids, and its refs would give those.
  std::vector<Path> refs = {folder / "HEAD", common / "packed-refs", common / "refs",
                            common / "reftable"};
  for (const auto& entry : fs::recursive_directory_iterator(common / "refs")) {
    if (entry.is_symlink()) refs.push_back(entry);
  }
  for (const Path& path : refs) {
    const Path real = fs::weakly_canonical(path);
    if (!isWithin(real, common)) requireShared(real);
  }
}

std::string Repository::inProject(std::string_view path) const {
  if (!name.empty()) return fmt::format("{}/{}", name, path);
  return subfolder.empty() ? std::string(path) : Path(path).lexically_relative(subfolder).native();
}

Git Repository::withReceived(const Site& site) const {
  return git.withObjects(site.received(name) / "objects",
                         {site.offered(name) / "objects", common / "objects"});
}

}  // namespace fsworker::git
