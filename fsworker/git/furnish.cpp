// A refresh brings over what the buyer has changed since the last start, and leaves the rest as the
// agent has it.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fsworker/git/blanks.h"
#include "fsworker/git/carried.h"
#include "fsworker/git/private_git.h"
#include "fsworker/git/restamp.h"
#include "fsworker/git/twins.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;

template <typename Map>
typename Map::mapped_type valueIn(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type() : found->second;
}

template <typename Map>
std::set<std::string> changedKeys(const Map& before, const Map& after) {
  std::set<std::string> keys;
  for (const Map* map : {&before, &after}) {
    for (const auto& [key, value] : *map) {
      if (valueIn(before, key) != valueIn(after, key)) keys.insert(key);
    }
  }
  return keys;
}

class Furnisher {
 public:
  Furnisher(const Site& site, ipc::GitState::Reader base)
      : base_{ipc::copy(base.getBranch()), ipc::copy(base.getHead())},
        kept_(mapOf(base.getRefs())),
        lags_(base.getLagging().size() > 0),
        offered_(site.offeredInside(ipc::view(base.getRepository()))),
        offer_(readOffer(offered_ / "offer").value()),
        own_(site, offer_.workTree) {}

  /// Whether HEAD is now the buyer's.
  bool furnish() {
    // The agent has removed a submodule, or moved it.
    if (!fs::is_directory(offer_.workTree)) return false;
    const bool isThere = own_.isWhole() || mend();
    if (!isThere) make();
    const bool follows = !isThere || refresh();
    settleTwinsInIndex(own_.git, own_.folder, offer_);
    return follows;
  }

  bool isLeftBehind() const { return offer_.head != base_ && fs::exists(offer_.workTree); }

 private:
  // While its objects are there, it may hold commits that have not been applied.
  bool mend() const {
    const Path objects = own_.folder / "objects";
    const auto isFile = [](const fs::directory_entry& it) { return it.is_regular_file(); };
    std::error_code missing;
    if (std::ranges::none_of(fs::recursive_directory_iterator(objects, missing), isFile)) {
      return false;
    }
    if (!fs::is_directory(own_.folder / "refs")) fs::remove(own_.folder / "refs");
    fs::create_directories(own_.folder / "refs");
    if (own_.hasHead()) return true;
    fs::remove_all(own_.folder / "HEAD");
    writeHead(base_ == Head() ? offer_.head : base_);
    return true;
  }

  void writeHead(const Head& head) const {
    writeText(own_.folder / "HEAD", (head.branch.empty() ? head.id : "ref: " + head.branch) + "\n");
  }

  // By hand, in the layout that gitrepository-layout(5) gives: `git init` and a `git config` for
  // each setting would take longer than all the rest.
  void make() {
    empty();
    for (const char* name : {"hooks", "info", "objects/pack", "refs/heads", "refs/tags"}) {
      fs::create_directories(own_.folder / name);
    }
    std::string packed;
    for (const auto& [name, id] : offer_.refs) {
      if (isSymbolic(id)) {
        writeText(own_.folder / name, id + "\n");
      } else {
        packed += fmt::format("{} {}\n", id, name);
      }
    }
    writeText(own_.folder / "packed-refs", packed);
    writeText(own_.folder / "config", configText(offer_.settings));
    writeFiles();
    takeIndex({});
    writeHead(offer_.head);
    markAbsent();
    // Last, since it tells the next start that this one finished.
    linkHistory();
  }

  // A subfolder's is a mount, which cannot be removed itself.
  void empty() const {
    if (!fs::is_directory(fs::symlink_status(own_.folder))) {
      fs::remove(own_.folder);
      return;
    }
    fs::permissions(own_.folder, fs::perms::owner_all, fs::perm_options::add);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(own_.folder)) {
      if (entry.is_symlink() || !entry.is_directory()) continue;
      fs::permissions(entry, fs::perms::owner_all, fs::perm_options::add);
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(own_.folder)) {
      fs::remove_all(entry);
    }
  }

  bool refresh() {
    own_.requireNoPipe();
    own_.folder = own_.git.line({"rev-parse", "--absolute-git-dir"});
    held_ = readOffer(offered_ / "held").value_or(Offer());
    linkHistory();
    writeFiles();
    updateSettings();
    const Tips tips = readTips(own_.git);
    std::set<std::string> names = changedKeys(held_.refs, offer_.refs);
    updateTwins(names);
    const bool follows = tips.head != offer_.head && mayFollow(tips);
    // Before HEAD, so that a start that is cut short here is made up for by the next.
    if (follows) {
      takeIndex(own_.git.run({"diff-index", "-z", "--name-only", "--ignore-submodules",
                              treeOf(own_.git, tips.head.id)}));
    }
    updateRefs(std::move(names), tips, follows);
    markAbsent();
    return follows || tips.head == offer_.head;
  }

  void takeIndex(std::string_view changed) const {
    const std::vector<std::string_view> paths = split(changed, '\0');
    copyIndex(offered_ / "index", own_.folder / "index");
    adoptCopies(own_.folder / "index", offer_.workTree, offer_.head, {paths.begin(), paths.end()});
  }

  void linkHistory() const {
    const Path file = own_.folder / "objects/info/alternates";
    Words folders = {"objects", kTwinsFolder};
    if (!offer_.subfolder.empty()) folders.emplace_back(kBlanksFolder);
    std::string text = readText(file);
    for (const std::string& name : folders) {
      const std::string line = (offered_ / name).native() + '\n';
      if (text.find(line) == text.npos) text += line;
    }
    writeText(file, text);
  }

  void writeFiles() const {
    for (const std::string& name : changedKeys(held_.files, offer_.files)) {
      const std::string text = valueIn(offer_.files, name);
      fs::remove(own_.folder / name);
      if (text.empty()) continue;
      writeText(own_.folder / name, text);
      if (name.starts_with("hooks/")) {
        fs::permissions(own_.folder / name, fs::perms::owner_exec, fs::perm_options::add);
      }
    }
  }

  void updateSettings() const {
    const std::set<std::string> keys = changedKeys(held_.settings, offer_.settings);
    // Left by a git that was killed. Nothing runs in the stage now.
    fs::remove(own_.folder / "config.lock");
    for (const std::string& key : keys) {
      if (own_.git.ask({"config", "--local", "--get-all", key})) {
        own_.git.run({"config", "--unset-all", key});
      }
      for (const std::string& value : valueIn(offer_.settings, key)) {
        own_.git.run({"config", "--add", key, value});
      }
    }
  }

  // Whether the stage's `name` holds no commit that would be lost if it were set to the buyer's.
  bool isSpare(const Tips& tips, const std::string& name) const {
    const std::string id = valueIn(tips.refs, name), wanted = valueIn(offer_.refs, name);
    if (id == valueIn(held_.refs, name)) return true;
    return name.starts_with("refs/heads/") && !isSymbolic(id) && !isSymbolic(wanted) &&
           isAncestor(own_.git, id, wanted);
  }

  bool mayFollow(const Tips& tips) const {
    if (offer_.head == base_ || lags_ || !operationIn(own_.folder).empty()) return false;
    const std::string& id = tips.head.id;
    const bool isKept = std::ranges::any_of(kept_, [&](const auto& it) { return it.second == id; });
    if (id != base_.id && !isKept && !isAncestor(own_.git, id, offer_.head.id)) return false;
    return offer_.head.branch == tips.head.branch || isSpare(tips, offer_.head.branch);
  }

  // First, since git takes a commit for damaged until it is told of its twin.
  void updateTwins(std::set<std::string>& names) const {
    const auto isTwin = [](const std::string& name) { return name.starts_with(kReplaceRefs); };
    std::set<std::string> twins;
    std::ranges::copy_if(names, std::inserter(twins, twins.end()), isTwin);
    std::erase_if(names, isTwin);
    setRefs(twins);
  }

  void updateRefs(std::set<std::string> names, const Tips& tips, bool follows) const {
    std::erase_if(names, [&](const std::string& name) {
      return (name == tips.head.branch && !follows) || !isSpare(tips, name);
    });
    if (follows && !offer_.head.branch.empty()) names.insert(offer_.head.branch);
    if (follows) moveHead();
    setRefs(names);
  }

  void setRefs(const std::set<std::string>& names) const {
    // Apart, since `a` must be gone before `a/b` can be made.
    std::string removals, updates;
    for (const std::string& name : names) {
      const std::string id = valueIn(offer_.refs, name);
      if (id.empty()) removals += fmt::format("delete {}\n", name);
      if (!id.empty() && !isSymbolic(id)) updates += fmt::format("update {} {}\n", name, id);
    }
    for (const std::string& orders : {removals, updates}) {
      if (orders.empty()) continue;
      own_.git.run({"update-ref", "--no-deref", "-m", "jailbox: follow the project", "--stdin"},
                   orders);
    }
  }

  void moveHead() const {
    const auto& [branch, id] = offer_.head;
    own_.git.run(branch.empty() ? Words{"update-ref", "--no-deref", "HEAD", id}
                                : Words{"symbolic-ref", "HEAD", branch});
  }

  void markAbsent() const {
    if (offer_.absent.empty() && offer_.subfolder.empty() && held_.absent.empty()) return;
    const std::string listing = own_.git.run({"ls-files", "-z", "-t"});
    std::string absent, back;
    for (const std::string_view entry : split(listing, '\0')) {
      const std::string_view path = entry.substr(2);
      if (entry[0] == 'H' && offer_.lacks(path)) absent.append(path) += '\0';
      if (entry[0] == 'S' && held_.lacks(path) && !offer_.lacks(path)) back.append(path) += '\0';
    }
    fs::remove(own_.folder / "index.lock");
    if (!absent.empty()) own_.git.run({"update-index", "--skip-worktree", "-z", "--stdin"}, absent);
    if (!back.empty()) own_.git.run({"update-index", "--no-skip-worktree", "-z", "--stdin"}, back);
  }

  Head base_;
  Refs kept_;
  bool lags_;
  Path offered_;
  Offer offer_;
  Offer held_;
  PrivateGit own_;
};

}  // namespace

void furnish(const Site& site, capnp::List<ipc::GitState>::Reader bases,
             ipc::FromGit::Furnished::Builder reply) {
  Words followed, notes;
  for (const ipc::GitState::Reader it : bases) {
    const std::string name = ipc::copy(it.getRepository());
    const std::string where = name.empty() ? "the stage" : fmt::format("the stage's {}/", name);
    try {
      Furnisher furnisher(site, it);
      if (furnisher.furnish()) {
        followed.push_back(name);
      } else if (furnisher.isLeftBehind()) {
        const std::string_view lagging = ipc::view(it.getLagging());
        notes.push_back(fmt::format(
            "your HEAD has moved, but {} has work of its own{}{}, so git there shows your newer "
            "commits as uncommitted changes; `jailbox apply` or `jailbox discard` ends that",
            where, lagging.empty() ? "" : " in ", lagging));
      }
    } catch (const std::runtime_error& error) {
      notes.push_back(
          fmt::format("git in {} could not be brought up to date ({}); `jailbox discard` starts "
                      "it afresh",
                      where, error.what()));
    }
  }
  ipc::fill(reply.initFollowed(ipc::count(followed)), followed);
  ipc::fill(reply.initNotes(ipc::count(notes)), notes);
}

}  // namespace fsworker::git
