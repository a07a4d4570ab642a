#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fsworker/git/blanks.h"
#include "fsworker/git/lfs.h"
#include "fsworker/git/review.h"
#include "fsworker/git/twins.h"
#include "ipc/git_file.h"

namespace fsworker::git {
namespace {

using ipc::bytes;

constexpr size_t kMaxCommits = 10000;
constexpr size_t kMaxRefs = 10000;
constexpr size_t kMaxSubject = 500;

struct Commit {
  std::string id;
  std::string author;
  std::string subject;
  std::vector<Difference> changes;
};

// Git checks the rest when the name is used.
bool isRefName(std::string_view name) {
  return (name.starts_with("refs/heads/") || name.starts_with("refs/tags/") || name == kStash) &&
         std::ranges::none_of(name, [](unsigned char c) { return c <= ' '; });
}

// The project's own objects are out of sight, so that a commit can hold only what the stage had.
void checkAndStore(const Site& site, const Repository& repository) {
  const Path cache = site.offered(repository.name), received = site.received(repository.name);
  const bool hasPack = forEachParcel([&](const Parcel& parcel, FILE* bytes) {
    if (parcel.kind == Parcel::Lfs) return receiveLfsContent(received, parcel, bytes);
    receiveNamesake(repository.git.withObjects(received / "objects", {}), parcel, bytes);
  });
  if (!hasPack) return;
  std::vector<Path> given = {cache / "objects", cache / kTwinsFolder};
  if (!repository.subfolder.empty()) given.push_back(cache / kBlanksFolder);
  // --strict also wants every object that is pointed to, and a partial clone lacks some.
  const char* check = repository.config.isPartial() ? "--fsck-objects" : "--strict";
  try {
    repository.git.withObjects(received / "objects", given)
        .start({"index-pack", "--stdin", check}, ipc::kGitTransit, ipc::makeMemoryFile({}).get())
        .finish();
  } catch (const Refused& error) {
    if (repository.subfolder.empty()) throw;
    // A subfolder's git fetches commits without their files.
    throw std::runtime_error(fmt::format(
        "{}; if they build on what the agent fetched, fetch that too, and start the stage again",
        error.what()));
  }
}

// Throws unless all that `claimed` reaches is there.
std::set<std::string> newTips(const Git& git, const Tips& claimed, const Tips& known) {
  const std::string objects =
      git.run({"rev-list", "--stdin", "--objects", "--no-object-names", "--missing=allow-promisor"},
              claimed.lines() + known.lines("^"));
  const std::string lines = claimed.lines();
  const std::vector<std::string_view> sorted = split(lines, '\n');
  std::set<std::string> found;
  for (const std::string_view id : split(objects, '\n')) {
    if (std::ranges::binary_search(sorted, id)) found.emplace(id);
  }
  return found;
}

void addChanges(const Git& git, const std::string& pairs, std::vector<Commit>& commits) {
  const std::string output = git.run({"diff-tree", "--stdin", "-r", "-z", "--root", "--always",
                                      "--no-renames", "--ignore-submodules=none"},
                                     pairs);
  const std::vector<std::string_view> fields = split(output, '\0');
  size_t seen = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].starts_with(':')) {
      commits.at(seen - 1).changes.push_back(Difference::parse(fields[i], fields.at(i + 1)));
      ++i;
    } else if (fields[i] != commits.at(seen++).id) {
      throw std::runtime_error("git diff-tree left out a commit");
    }
  }
}

std::vector<Commit> commitsOf(const Git& git, const std::string& revisions) {
  const std::string output =
      git.run({"rev-list", "--stdin", "--topo-order", "--reverse", "--encoding=UTF-8",
               fmt::format("--max-count={}", kMaxCommits + 1), "--format=%P%x00%an%x00%s%x00"},
              revisions);
  const std::vector<std::string_view> fields = split(output, '\0');
  std::vector<Commit> commits;
  std::string pairs;
  for (size_t i = 0; i + 2 < fields.size(); i += 3) {
    // "commit ID", then a line of its parents.
    const std::string_view ids = fields[i].substr(fields[i].find(' ') + 1);
    const std::string_view id = ids.substr(0, ids.find('\n'));
    const std::string_view parent = ids.substr(id.size() + 1, id.size());
    pairs += parent.empty() ? fmt::format("{}\n", id) : fmt::format("{} {}\n", id, parent);
    commits.push_back({std::string(id), std::string(fields[i + 1].substr(0, kMaxSubject)),
                       std::string(fields[i + 2].substr(0, kMaxSubject))});
  }
  if (commits.size() > kMaxCommits) {
    throw std::runtime_error(fmt::format("there are over {} of them", kMaxCommits));
  }
  if (!commits.empty()) addChanges(git, pairs, commits);
  return commits;
}

void fillChanges(capnp::List<ipc::GitCommits::Change>::Builder list, const Repository& repository,
                 const std::vector<Difference>& changes) {
  for (unsigned i = 0; i < list.size(); ++i) {
    list[i].setPath(bytes(repository.inProject(changes[i].path)));
    list[i].setOldMode(changes[i].oldMode);
    list[i].setNewMode(changes[i].newMode);
    list[i].setOldId(bytes(changes[i].oldId));
    list[i].setNewId(bytes(changes[i].newId));
  }
}

void fillCommits(capnp::List<ipc::GitCommits::Commit>::Builder list, const Repository& repository,
                 const std::vector<Commit>& commits) {
  for (unsigned i = 0; i < list.size(); ++i) {
    const Commit& commit = commits[i];
    list[i].setId(bytes(commit.id));
    list[i].setAuthor(bytes(commit.author));
    list[i].setSubject(bytes(commit.subject));
    fillChanges(list[i].initChanges(ipc::count(commit.changes)), repository, commit.changes);
  }
}

std::string whyUnsettled(const Claim& claim, const Head& base) {
  const std::string& branch = claim.tips.head.branch;
  if (!claim.operation.empty()) return "the stage is in a " + claim.operation;
  if (branch == base.branch) return {};
  return branch.empty() ? "the stage is on no branch"
                        : "the stage is on the branch " + shortName(branch);
}

void listCommits(const Site& site, const Repository& repository, const Claim& claim,
                 const Head& base, ipc::GitCommits::Builder reply) {
  const std::string& head = claim.tips.head.id;
  checkAndStore(site, repository);
  const Git git = repository.withReceived(site);
  const Tips known = readTips(repository.git, {"refs/jailbox"});
  // A commit may name a twin, and should be refused for that rather than as incomplete.
  const Path cache = site.offered(repository.name);
  const Git withTwins =
      git.withObjects(site.received(repository.name) / "objects",
                      {cache / "objects", repository.common / "objects", cache / kTwinsFolder});
  const std::set<std::string> fresh = newTips(withTwins, claim.tips, known);
  writeText(site.received(repository.name) / "tips", claim.tips.lines());
  if (!fresh.empty()) {
    const std::string commits =
        withTwins.run({"rev-list", "--stdin"}, claim.tips.lines() + known.lines("^"));
    requireNoStandIn(withTwins, commits, base.id, Sifting::read(site, repository.name).twins);
    requireNoBlank(site, repository, commits);
  }
  Words others;
  for (const auto& [name, id] : claim.tips.refs) {
    if (name != claim.tips.head.branch && fresh.contains(id)) others.push_back(shortName(name));
  }
  ipc::fill(reply.initOthers(ipc::count(others)), others);
  if (head.empty() || head == base.id) return;

  // All that a move would add to the buyer's branch, whoever made it.
  const Tips behind{known.head, {{"base", base.id}}};
  const std::vector<Commit> commits = commitsOf(git, head + "\n" + behind.lines("^"));
  if (commits.empty()) return;
  const std::vector<Difference> net = differencesBetween(git, base.id, head);
  fillCommits(reply.initCommits(ipc::count(commits)), repository, commits);
  fillChanges(reply.initNet(ipc::count(net)), repository, net);
  reply.setKept(!fresh.contains(head));
}

}  // namespace

Claim::Claim(ipc::GitState::Reader state)
    : tips{{ipc::copy(state.getBranch()), ipc::copy(state.getHead())}, mapOf(state.getRefs())},
      operation(ipc::view(state.getOperation()).substr(0, kMaxSubject)) {
  const auto& [branch, id] = tips.head;
  const auto isSound = [](const auto& ref) { return isRefName(ref.first) && isId(ref.second); };
  if (tips.refs.size() > kMaxRefs) {
    throw std::runtime_error(fmt::format("there are over {} new branches and tags", kMaxRefs));
  }
  if ((!branch.empty() && !isRefName(branch)) || (!id.empty() && !isId(id)) ||
      !std::ranges::all_of(tips.refs, isSound)) {
    throw std::runtime_error("the stage's HEAD, or one of its branches, has no valid name or id");
  }
}

Difference Difference::parse(std::string_view summary, std::string_view path) {
  // ":MODE MODE ID ID STATUS"
  const std::vector<std::string_view> words = split(summary.substr(1), ' ');
  const auto mode = [&](size_t i) {
    return static_cast<uint32_t>(std::stoul(std::string(words.at(i)), nullptr, 8));
  };
  const auto id = [&](size_t i) {
    return std::string(words.at(i).find_first_not_of('0') == summary.npos ? "" : words[i]);
  };
  return {std::string(path), mode(0), mode(1), id(2), id(3)};
}

std::vector<Difference> differences(const Git& git, const Words& arguments) {
  const std::string output = git.run(arguments);
  const std::vector<std::string_view> fields = split(output, '\0');
  std::vector<Difference> found;
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    found.push_back(Difference::parse(fields[i], fields[i + 1]));
  }
  return found;
}

std::vector<Difference> differencesBetween(const Git& git, const std::string& from,
                                           const std::string& to) {
  return differences(git, {"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none",
                           treeOf(git, from), treeOf(git, to)});
}

void receive(const Site& site, const std::function<const Repository&()>& open,
             ipc::GitState::Reader state, ipc::GitCommits::Builder reply) {
  const Claim claim(state);
  const Head base = readBase(site, ipc::view(state.getRepository()));
  reply.setRepository(state.getRepository());
  reply.setUnsettled(bytes(whyUnsettled(claim, base)));
  if (claim.tips.head.id == base.id && claim.tips.refs.empty()) return;
  try {
    listCommits(site, open(), claim, base, reply);
  } catch (const std::runtime_error& error) {
    reply.initOthers(0);
    reply.setRefused(bytes(error.what()));
  }
}

}  // namespace fsworker::git
