#include "fsworker/git/versions.h"

#include "policy/lines.h"

namespace fsworker::git {
namespace {

// So that what git prints of them fits into memory.
constexpr size_t kCommitsAtOnce = 2000;

// A submodule's id is of a commit elsewhere, and a removed file has none.
void takeIfBlob(std::string_view mode, std::string_view id, std::string_view path,
                const TakeVersion& take) {
  const bool isLink = mode.starts_with("120");
  if (isLink || mode.starts_with("100")) take({std::string(id), std::string(path), isLink});
}

}  // namespace

std::string linesOf(const Ids& ids, std::string_view before) {
  std::string lines;
  for (const std::string& id : ids) lines.append(before).append(id) += '\n';
  return lines;
}

void forEachNewVersion(const Git& git, std::string_view commits, const TakeVersion& take) {
  while (!commits.empty()) {
    const std::string_view some = commits.substr(0, policy::skipLines(commits, 0, kCommitsAtOnce));
    commits.remove_prefix(some.size());
    const std::string output = git.run({"diff-tree", "--stdin", "-r", "-z", "-c", "--raw", "--root",
                                        "--no-commit-id", "--no-renames", "--no-abbrev"},
                                       some);
    const std::vector<std::string_view> fields = split(output, '\0');
    for (size_t i = 0; i + 1 < fields.size(); i += 2) {
      // A colon for each parent; the modes, then the ids, each with the commit's own last; a
      // status.
      const size_t parents = fields[i].find_first_not_of(':');
      const std::vector<std::string_view> words = split(fields[i].substr(parents), ' ');
      takeIfBlob(words.at(parents), words.at(2 * parents + 1), fields[i + 1], take);
    }
  }
}

void forEachVersionIn(const Git& git, const std::string& tree, const TakeVersion& take) {
  const std::string output = git.run({"ls-tree", "-r", "-z", "--full-tree", tree});
  for (const std::string_view entry : split(output, '\0')) {
    // "MODE blob ID", a tab, and the path.
    const size_t tab = entry.find('\t');
    takeIfBlob(entry, split(entry.substr(0, tab), ' ').at(2), entry.substr(tab + 1), take);
  }
}

void forEachObject(const Git& git, std::string_view ids,
                   const std::function<void(const Object&, const Piece&)>& take) {
  if (ids.empty()) return;
  auto [reader, writer] = ipc::makePipe();
  Running running =
      git.start({"cat-file", "--batch", "--buffer"}, ipc::makeMemoryFile(ids).get(), writer.get());
  writer = ipc::Fd();
  const Stream answers = streamOf(std::move(reader));
  for (char line[256]; fgets(line, sizeof line, answers.get()) != nullptr;) {
    // "ID TYPE SIZE", the bytes, and a line's end.
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.at(1).starts_with("missing")) continue;
    const Object object{std::string(words[0]), words[1]};
    const auto pass = [&](const Piece& piece) { take(object, piece); };
    if (!forEachPiece(answers.get(), std::stoull(std::string(words.at(2))), pass) ||
        fgetc(answers.get()) == EOF) {
      running.finish();
      throw std::runtime_error("git cat-file stopped short");
    }
  }
  running.finish();
}

Ids presentAmong(const Git& git, std::string_view ids) {
  Ids present;
  if (ids.empty()) return present;
  const std::string answers =
      Pending(git, {"cat-file", "--batch-check=%(objectname)", "--buffer"}, ids)
          .output(2 * ids.size());
  for (const std::string_view line : split(answers, '\n')) {
    if (!line.ends_with("missing")) present.emplace(line);
  }
  return present;
}

std::string storeObject(const Git& git, std::string_view type, std::string_view bytes) {
  std::string id =
      git.run({"hash-object", "-w", "--literally", "-t", std::string(type), "--stdin"}, bytes);
  id.pop_back();
  return id;
}

Path looseObject(const Path& folder, std::string_view id) {
  return folder / id.substr(0, 2) / id.substr(2);
}

}  // namespace fsworker::git
