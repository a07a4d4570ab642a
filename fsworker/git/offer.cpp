#include "fsworker/git/offer.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fsworker/git/carried.h"
#include "fsworker/git/restamp.h"
namespace fsworker::git {
namespace {

std::string patternFor(std::string_view path) {
  std::string pattern = "/";
  for (const char c : path) {
    if (std::string_view("\\*?[ ").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c == '\n' || c == '\r' ? '?' : c;
  }
  return pattern;
}

// The buyer's patterns could not be narrowed to a subfolder, so what they leave out is listed.
Words skippedInSubfolder(const Repository& repository) {
  const std::string listing = repository.git.in(repository.workTree / repository.subfolder)
                                  .run({"ls-files", "-z", "-t", "--full-name"});
  Words skipped;
  for (const std::string_view entry : split(listing, '\0')) {
    if (entry.starts_with("S ")) skipped.emplace_back(entry.substr(2));
  }
  return skipped;
}

void addSparseCheckout(const Repository& repository, Offer& offer) {
  const bool isSparse = repository.config.isOn("core.sparsecheckout");
  std::string& patterns = offer.files["info/sparse-checkout"];
  if (isSparse) patterns = readOwnText(repository.folder / "info/sparse-checkout");
  if (offer.absent.empty() && offer.subfolder.empty()) return;

  if (!offer.subfolder.empty()) patterns = patternFor(offer.subfolder);
  if (patterns.empty()) patterns = "/*";
  Words leftOut = isSparse && !offer.subfolder.empty() ? skippedInSubfolder(repository) : Words();
  leftOut.insert(leftOut.end(), offer.absent.begin(), offer.absent.end());
  for (const std::string& path : leftOut) patterns += "\n!" + patternFor(path);
  patterns += '\n';
  offer.settings["core.sparsecheckout"] = {"true"};
  offer.settings["core.sparsecheckoutcone"] = {"false"};
}

// A server sends new files as changes to those that it believes git has, and git has only blanks of
// those beside a subfolder. So it is asked for no file until one is needed.
void fetchOnDemand(Settings& settings) {
  for (const auto& [key, values] : Settings(settings)) {
    if (!fits(key, "remote.*.url")) continue;
    const std::string remote = key.substr(0, key.rfind('.'));
    settings[remote + ".promisor"] = {"true"};
    settings[remote + ".partialclonefilter"] = {"blob:none"};
    // A fetched tag would count as the agent's, and its commits lack their files.
    settings[remote + ".tagopt"] = {"--no-tags"};
  }
}

}  // namespace

Words absentOf(const Repository& repository, std::string_view tracked, const Words& absent) {
  const std::set<std::string_view> listed(absent.begin(), absent.end());
  const auto isAbsent = [&](std::string_view path) {
    for (size_t end = path.find('/'); end != path.npos; end = path.find('/', end + 1)) {
      if (listed.contains(path.substr(0, end + 1))) return true;
    }
    return listed.contains(path) || listed.contains(fmt::format("{}/", path));
  };
  Words found;
  if (absent.empty()) return found;
  for (const std::string_view path : split(tracked, '\0')) {
    if (!path.starts_with(repository.subfolder)) continue;
    if (isAbsent(repository.inProject(path))) found.emplace_back(path);
  }
  std::ranges::sort(found);
  return found;
}

Offer makeOffer(const Repository& repository, const Tips& tips, Words absent, bool signs) {
  Offer offer{.workTree = repository.workTree,
              .head = tips.head,
              .refs = tips.refs,
              .settings = repositorySettings(repository.config, signs),
              .absent = std::move(absent),
              .subfolder = repository.subfolder};
  const bool isExtended = offer.settings.contains("extensions.objectformat") ||
                          offer.settings.contains("extensions.partialclone");
  offer.settings["core.repositoryformatversion"] = {isExtended ? "1" : "0"};
  offer.settings["core.bare"] = {"false"};
  for (const char* name : {"info/exclude", "info/attributes", "shallow"}) {
    offer.files[name] = readOwnText(repository.common / name);
  }
  addSparseCheckout(repository, offer);
  if (!offer.subfolder.empty()) fetchOnDemand(offer.settings);
  return offer;
}

void makeIndex(const Repository& repository, const Head& head, const Path& file) {
  copyIndex(repository.folder / "index", file);
  repository.git.with("GIT_INDEX_FILE", file.native())
      .withSetting("core.splitIndex", "false")
      .withSetting("core.untrackedCache", "false")
      .withSetting("index.sparse", "false")
      .withSetting("submodule.recurse", "false")
      .run({"read-tree", "--reset", "-i", treeOf(repository.git, head.id)});
  doubtReplaced(file, repository.workTree, head);
}

}  // namespace fsworker::git
