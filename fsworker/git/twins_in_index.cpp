// A file with stand-ins never hashes to the id that the index has for it. Git does not look while
// the entry's size and time are the file's, but no command sets those without setting the id too.
// So git adds the twin, and the original's id is then written over it.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "fsworker/git/restamp.h"
#include "fsworker/git/twins.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Those that git would take for changed, though they hold their twins.
IdChanges falselyChanged(const Git& git, const Offer& offer) {
  const std::string output =
      git.run({"diff-files", "-z", "--diff-filter=M", "--ignore-submodules"});
  const std::vector<std::string_view> fields = split(output, '\0');
  IdChanges entries;
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    // ":MODE MODE ID ID STATUS"
    const std::vector<std::string_view> words = split(fields[i].substr(1), ' ');
    const auto twin = offer.refs.find(fmt::format("{}{}", kReplaceRefs, words.at(2)));
    const std::string path(fields[i + 1]);
    if (twin == offer.refs.end() || words[0] != words[1]) continue;
    if (git.line({"hash-object", "--", path}) != twin->second) continue;
    entries[path] = {twin->second, std::string(words[2])};
  }
  return entries;
}

}  // namespace

void settleTwinsInIndex(const Git& git, const Path& gitFolder, const Offer& offer) {
  const auto first = offer.refs.lower_bound(std::string(kReplaceRefs));
  if (first == offer.refs.end() || !first->first.starts_with(kReplaceRefs)) return;
  const IdChanges entries = falselyChanged(git, offer);
  if (entries.empty()) return;
  std::string paths;
  for (const auto& [path, ids] : entries) {
    // Git would hash a file that is as new as the index.
    const Path file = offer.workTree / path;
    fs::last_write_time(file,
                        std::min(fs::last_write_time(file), fs::file_time_type::clock::now() - 2s));
    paths.append(path) += '\0';
  }
  const Path draft = gitFolder / "index.twins";
  copyIndex(gitFolder / "index", draft);
  git.with("GIT_INDEX_FILE", draft.native())
      .run({"update-index", "--index-version", "2", "--no-split-index", "-z", "--stdin"}, paths);
  replaceIds(draft, gitFolder / "index", entries);
  fs::remove(draft);
}

}  // namespace fsworker::git
