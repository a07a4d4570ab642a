// A file with stand-ins never hashes to the id that the index has for it. Git does not look while
// the entry's size and time are the file's, but no command sets those without setting the id too.
// So git adds the twin, and the original's id is then written over it.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "fsworker/git/restamp.h"
#include "fsworker/git/twins.h"
#include "policy/lines.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

struct Entry {
  std::string path;
  std::string original;
  std::string twin;
};

// Those that git would take for changed, though they hold their twins.
std::vector<Entry> falselyChanged(const Git& git, const Offer& offer) {
  const std::string output =
      git.run({"diff-files", "-z", "--diff-filter=M", "--ignore-submodules"});
  const std::vector<std::string_view> fields = split(output, '\0');
  std::vector<Entry> entries;
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    // ":MODE MODE ID ID STATUS"
    const std::vector<std::string_view> words = split(fields[i].substr(1), ' ');
    const auto twin = offer.refs.find(fmt::format("{}{}", kReplaceRefs, words.at(2)));
    const std::string path(fields[i + 1]);
    if (twin == offer.refs.end() || words[0] != words[1]) continue;
    if (git.line({"hash-object", "--", path}) != twin->second) continue;
    entries.push_back({path, std::string(words[2]), twin->second});
  }
  return entries;
}

// In gitformat-index(5), an entry's id is followed by two or four bytes of flags, and its path.
void writeOriginalId(std::string& index, const Entry& entry) {
  const std::string twin = bytesOfId(entry.twin);
  const std::string name = entry.path + '\0';
  for (size_t at = 0; (at = policy::findText(index, twin, at)) != policy::kNowhere; ++at) {
    const std::string_view rest = std::string_view(index).substr(at + twin.size());
    const bool hasMoreFlags = (rest.at(0) & 0x40) != 0;
    if (!rest.substr(hasMoreFlags ? 4 : 2).starts_with(name)) continue;
    index.replace(at, twin.size(), bytesOfId(entry.original));
    return;
  }
  throw std::runtime_error("its index lacks " + entry.path);
}

}  // namespace

void settleTwinsInIndex(const Git& git, const Path& gitFolder, const Offer& offer) {
  const auto first = offer.refs.lower_bound(std::string(kReplaceRefs));
  if (first == offer.refs.end() || !first->first.starts_with(kReplaceRefs)) return;
  const std::vector<Entry> entries = falselyChanged(git, offer);
  if (entries.empty()) return;
  std::string paths;
  for (const Entry& entry : entries) {
    // Git would hash a file that is as new as the index.
    const Path file = offer.workTree / entry.path;
    fs::last_write_time(file,
                        std::min(fs::last_write_time(file), fs::file_time_type::clock::now() - 2s));
    paths.append(entry.path) += '\0';
  }
  const Path draft = gitFolder / "index.twins";
  copyIndex(gitFolder / "index", draft);
  git.with("GIT_INDEX_FILE", draft.native())
      .run({"update-index", "--index-version", "2", "--no-split-index", "-z", "--stdin"}, paths);
  std::string index = readText(draft);
  for (const Entry& entry : entries) writeOriginalId(index, entry);
  writeIndex(gitFolder / "index", std::move(index), entries.front().twin.size() / 2);
  fs::remove(draft);
}

}  // namespace fsworker::git
