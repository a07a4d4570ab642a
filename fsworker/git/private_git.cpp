#include "fsworker/git/private_git.h"

#include <fmt/core.h>
#include <unistd.h>

#include "fsworker/git/blanks.h"
#include "fsworker/git/lfs.h"
#include "ipc/git_file.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;
using ipc::bytes;

constexpr std::chrono::seconds kPatience{20};
constexpr std::chrono::seconds kPatienceToPack{600};

// Git hashes a file that is as new as the index, and no filter can be started here.
Git withoutLfs(const Git& git) {
  return git.withSetting("filter.lfs.process", "")
      .withSetting("filter.lfs.clean", "")
      .withSetting("filter.lfs.required", "false");
}

Offer heldBy(const Site& site, std::string_view repository) {
  std::optional<Offer> held = readOffer(site.offeredInside(repository) / "held");
  if (!held) throw std::runtime_error("the start that was to make it did not finish");
  return std::move(*held);
}

Refs changedRefs(Refs refs, const Offer& held) {
  std::erase_if(refs, [&](const auto& ref) {
    const auto given = held.refs.find(ref.first);
    return ref.first.starts_with("refs/remotes/") || isSymbolic(ref.second) ||
           (given != held.refs.end() && given->second == ref.second);
  });
  return refs;
}

// A pack is made without replacements. Git then takes a twin for damaged when a tag leads to it,
// unless it has been named before.
std::string linesOfTwinned(const Offer& held) {
  std::string lines;
  for (const auto& [name, twin] : held.refs) {
    if (name.starts_with(kReplaceRefs)) lines += '^' + name.substr(kReplaceRefs.size()) + '\n';
  }
  return lines;
}

Words addedWorktrees(const PrivateGit& own) {
  constexpr std::string_view kStart = "worktree ";
  Words paths;
  if (!fs::exists(own.folder / "worktrees")) return paths;
  const std::string listing = own.git.run({"worktree", "list", "--porcelain"});
  for (const std::string_view line : split(listing, '\n')) {
    if (line.starts_with(kStart)) paths.emplace_back(line.substr(kStart.size()));
  }
  // The first is the main one.
  if (!paths.empty()) paths.erase(paths.begin());
  return paths;
}

Tips tipsIn(const PrivateGit& own, const Offer& held) {
  const Tips given = tipsOf(held);
  const bool isPlain = !fs::exists(own.folder / "commondir");
  return isPlain && hasTips(own.folder, own.folder, given, {kStash}) ? given
                                                                     : readTips(own.git, {kStash});
}

}  // namespace

PrivateGit::PrivateGit(const Site& site, const Path& workTree)
    : folder(workTree / ".git"),
      git(withoutLfs(site.git).inWorkTree(workTree).withReplacements().withPatience(kPatience)) {}

// A power cut can leave it empty.
bool PrivateGit::hasHead() const {
  std::error_code missing;
  return fs::is_regular_file(folder / "HEAD", missing) && !fs::is_empty(folder / "HEAD", missing);
}

bool PrivateGit::isWhole() const {
  std::error_code missing;
  // `git submodule` may have moved it away, and left a file that says where.
  return fs::is_regular_file(folder, missing) ||
         (hasHead() && fs::is_directory(folder / "objects", missing) &&
          fs::is_directory(folder / "refs", missing));
}

void PrivateGit::requireNoPipe() const {
  // A git that is at work may remove a folder under us.
  std::error_code gone;
  for (fs::recursive_directory_iterator it(folder, gone), end; it != end; it.increment(gone)) {
    if (it->is_fifo(gone)) throw std::runtime_error(it->path().native() + " is a FIFO");
  }
}

void inspect(const Site& site, const std::string& repository, ipc::GitState::Builder state) {
  state.setRepository(bytes(repository));
  try {
    const Offer held = heldBy(site, repository);
    const PrivateGit own(site, held.workTree);
    if (!fs::exists(own.folder)) return state.setGone(true);
    if (!own.isWhole()) throw std::runtime_error("a part of its .git was removed");
    own.requireNoPipe();
    const Tips tips = tipsIn(own, held);
    const Refs refs = changedRefs(tips.refs, held);
    const Words worktrees = addedWorktrees(own);
    state.setOperation(bytes(operationIn(own.folder)));
    state.setBranch(bytes(tips.head.branch));
    state.setHead(bytes(tips.head.id));
    fillPairs(state.initRefs(ipc::count(refs)), refs);
    ipc::fill(state.initWorktrees(ipc::count(worktrees)), worktrees);
  } catch (const std::runtime_error& error) {
    state.setBroken(bytes(error.what()));
  }
}

void packNews(const Site& site, ipc::ToGit::Pack::Reader request) {
  const ipc::GitState::Reader state = request.getState();
  const Offer held = heldBy(site, ipc::view(state.getRepository()));
  const std::string wanted = Tips{{"", ipc::copy(state.getHead())}, mapOf(state.getRefs())}.lines();
  ipc::check(ftruncate(ipc::kGitTransit, 0), "cannot empty the transit file");
  ipc::check(lseek(ipc::kGitTransit, 0, SEEK_SET), "cannot empty the transit file");
  if (wanted == ipc::view(request.getReceived()) || wanted == held.head.id + "\n") return;
  const PrivateGit own(site, held.workTree);
  const Git git = own.git.withPatience(kPatienceToPack);
  // The agent may have dropped some of those that were received.
  const std::string revisions =
      wanted + Tips{held.head, held.refs}.lines("^") + linesOfTwinned(held) +
      linesOf(presentAmong(own.git, ipc::view(request.getReceived())), "^");
  sendLfsContent(git, revisions);
  if (!held.subfolder.empty()) sendNamesakes(git, own.folder, site.offeredInside(""));
  git.start({"pack-objects", "-q", "--revs", "--local", "--non-empty", "--stdout",
             "--delta-base-offset", "--missing=allow-any"},
            ipc::makeMemoryFile(revisions).get(), ipc::kGitTransit)
      .finish();
}

}  // namespace fsworker::git
