// The files have landed by the time a branch moves, so only the index and the ref are left. `git
// merge` would refuse by then.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "fsworker/git/lfs.h"
#include "fsworker/git/review.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;
using ipc::bytes;
using ipc::copy;

struct Obstacle : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string refOf(const Head& head) {
  return head.branch.empty() ? "HEAD" : head.branch;
}

void requireIdle(const Repository& repository) {
  if (const std::string operation = operationIn(repository.folder); !operation.empty()) {
    throw Obstacle("your own checkout is in a " + operation);
  }
  if (const Path lock = repository.folder / "index.lock"; fs::exists(lock)) {
    throw Obstacle(fmt::format("another git holds {}", lock.native()));
  }
}

// The buyer's file would stay as it is, and look like an edit that takes the commit back.
void requireSeen(const Site& site, const Repository& repository,
                 const std::vector<Difference>& changes) {
  const Offer held = readOffer(site.offered(repository.name) / "held").value_or(Offer());
  for (const Difference& change : changes) {
    if (!held.lacks(change.path)) continue;
    throw Obstacle(fmt::format("a commit changes {}, which is not in the stage",
                               repository.inProject(change.path)));
  }
}

// The index would have to give up what the buyer has staged, which may be nowhere else.
void requireUnstaged(const Git& git, const Repository& repository, const std::string& from,
                     const std::vector<Difference>& changes) {
  std::map<std::string_view, const Difference*> byPath;
  for (const Difference& change : changes) byPath[change.path] = &change;
  for (const Difference& staged : differences(
           git, {"diff-index", "--cached", "-z", "--ignore-submodules=none", treeOf(git, from)})) {
    const auto found = byPath.find(staged.path);
    if (found == byPath.end()) continue;
    if (found->second->newId == staged.newId && found->second->newMode == staged.newMode) continue;
    throw Obstacle("you have staged a change to " + repository.inProject(staged.path));
  }
}

// Git inside has no filter but LFS, so it would have committed what git-crypt, say, must encrypt.
void requireUnfiltered(const Git& git, const Repository& repository, const std::string& ours,
                       const std::string& theirs) {
  std::set<std::string> filters;
  for (const Config::Setting& it : repository.config.settings()) {
    if (!fits(it.key, "filter.*.clean") && !fits(it.key, "filter.*.process")) continue;
    const size_t start = it.key.find('.') + 1;
    filters.insert(it.key.substr(start, it.key.rfind('.') - start));
  }
  filters.erase("lfs");
  if (filters.empty()) return;
  const std::string commits =
      git.run({"rev-list", "--stdin"}, theirs + "\n" + Tips{{"", ours}}.lines("^"));
  const std::string paths = git.run({"diff-tree", "--stdin", "-r", "-z", "-m", "--root",
                                     "--no-commit-id", "--name-only", "--diff-filter=d"},
                                    commits);
  const std::string answers = git.run({"check-attr", "-z", "--stdin", "filter"}, paths);
  const std::vector<std::string_view> fields = split(answers, '\0');
  for (size_t i = 0; i + 2 < fields.size(); i += 3) {
    if (!filters.contains(std::string(fields[i + 2]))) continue;
    throw Obstacle(fmt::format("a commit holds {} without your git's filter {}",
                               repository.inProject(fields[i]), fields[i + 2]));
  }
}

std::string merged(const Site& site, const Repository& repository, const std::string& ours,
                   const std::string& theirs) {
  Git git = repository.withReceived(site);
  if (isAncestor(git, ours, theirs)) return theirs;
  if (isAncestor(git, theirs, ours)) return ours;
  const std::optional<std::string> tree = git.ask({"merge-tree", "--write-tree", ours, theirs});
  if (!tree) throw Obstacle("the stage's commits conflict with yours");
  if (!repository.config.get("user.name")) git = git.withSetting("user.name", "Jailbox");
  if (!repository.config.get("user.email"))
    git = git.withSetting("user.email", "jailbox@localhost");
  return git.line({"commit-tree", "-p", ours, "-p", theirs, "-m",
                   fmt::format("Merge the stage '{}'", site.stage), *tree});
}

std::string destination(const Site& site, const Repository& repository, const Claim& claim,
                        const Head& base, const Head& ours) {
  const Git git = repository.withReceived(site);
  const Head& theirs = claim.tips.head;
  if (!claim.operation.empty()) throw Obstacle("the stage is in a " + claim.operation);
  if (theirs.branch != base.branch) throw Obstacle("the stage is on another branch");
  if (ours.branch != base.branch) throw Obstacle("you have checked out another branch");
  if (!isAncestor(git, base.id, theirs.id)) throw Obstacle("the agent has rewritten its history");
  // A merge would bring back what the buyer has dropped.
  if (!isAncestor(git, base.id, ours.id)) throw Obstacle("you have rewritten its history");
  requireIdle(repository);
  requireUnfiltered(git, repository, ours.id, theirs.id);
  std::string to = merged(site, repository, ours.id, theirs.id);
  const std::vector<Difference> changes = differencesBetween(git, ours.id, to);
  requireSeen(site, repository, changes);
  requireUnstaged(git, repository, ours.id, changes);
  requireLfsContent(site, repository, theirs.id + "\n" + Tips{ours}.lines("^"));
  return to;
}

void switchIndex(const Git& git, const std::string& from, const std::string& to) {
  git.run({"read-tree", "-i", "-m", "--no-recurse-submodules", treeOf(git, from), treeOf(git, to)});
}

// A failure would say that the branch is where it was, and so neither the log nor an undo would
// hear of the move. Without this work, all is as after a crash just before it.
void afterMoving(const std::function<void()>& work) try {
  work();
} catch (const std::runtime_error&) {
  return;
}

// A crash between the two steps is mended by taking them again: the first then changes nothing.
void step(const Repository& repository, const std::string& ref, const std::string& from,
          const std::string& to, const std::string& reason) {
  const Git& git = repository.git;
  const Head head = readHead(git);
  if (refOf(head) != ref) throw Obstacle("you have checked out another branch");
  if (head.id != from && head.id != to) throw Obstacle("it has moved since");
  requireIdle(repository);
  switchIndex(git, from, to);
  if (head.id == to) return;
  try {
    git.run(to.empty() ? Words{"update-ref", "-d", ref, from}
                       : Words{"update-ref", "--no-deref", "-m", reason, ref, to, from});
  } catch (const std::runtime_error&) {
    if (readHead(git).id == to) return;
    switchIndex(git, to, from);
    throw;
  }
  // Scripts that use git's plumbing would take the new entries for edited files.
  afterMoving([&] { git.ask({"update-index", "-q", "--ignore-submodules", "--refresh"}); });
}

void setBase(const Site& site, const Repository& repository, const std::string& ref,
             const std::string& id) {
  // An undo may come when the stage is gone.
  if (!fs::exists(site.received(repository.name))) return;
  writeBase(site, repository.name, {ref == "HEAD" ? "" : ref, id});
}

}  // namespace

void plan(const Site& site, const Repository& repository, ipc::GitState::Reader state,
          ipc::GitMove::Builder move) {
  const Claim claim(state);
  const Head base = readBase(site, repository.name);
  const Head ours = readHead(repository.git);
  move.setRepository(bytes(repository.name));
  move.setBranch(bytes(refOf(base)));
  move.setFrom(bytes(ours.id));
  move.setBegan(bytes(base.id));
  move.setTip(bytes(claim.tips.head.id));
  try {
    move.setTo(bytes(destination(site, repository, claim, base, ours)));
  } catch (const std::runtime_error& error) {
    move.setObstacle(bytes(error.what()));
  }
}

void keep(const Site& site, const Repository& repository, ipc::ToGit::Keep::Reader request) {
  Tips tips = Claim(request.getState()).tips;
  if (!tips.head.id.empty() && tips.head.id != readBase(site, repository.name).id) {
    tips.refs[refOf(tips.head)] = tips.head.id;
  }
  tips.head.id = copy(request.getMerge());
  const std::string revisions =
      tips.lines() + readTips(repository.git, {"refs/jailbox"}).lines("^");
  keepLfsContent(site, repository, revisions);
  const Path objects = repository.common / "objects";
  repository.git
      .withObjects(objects, {site.received(repository.name) / "objects",
                             site.offered(repository.name) / "objects"})
      .run({"pack-objects", "-q", "--revs", "--non-empty", "--delta-base-offset",
            "--missing=allow-promisor", objects / "pack/pack"},
           revisions);
  std::string orders;
  for (const auto& [name, id] : tips.refs) {
    orders += fmt::format("update refs/jailbox/{}/{} {}\n", site.stage, shortName(name), id);
  }
  // The log keeps what an earlier apply put under the same name.
  repository.git.run(
      {"update-ref", "--no-deref", "--create-reflog", "-m", "jailbox apply", "--stdin"}, orders);
}

void move(const Site& site, const Repository& repository, ipc::GitMove::Reader it) {
  const std::string ref = copy(it.getBranch());
  step(repository, ref, copy(it.getFrom()), copy(it.getTo()), "jailbox apply");
  afterMoving([&] { setBase(site, repository, ref, copy(it.getTip())); });
}

void moveBack(const Site& site, const Repository& repository, ipc::GitMove::Reader it) {
  const std::string ref = copy(it.getBranch());
  step(repository, ref, copy(it.getTo()), copy(it.getFrom()), "jailbox undo");
  setBase(site, repository, ref, copy(it.getBegan()));
}

}  // namespace fsworker::git
