// KIND|TEXT: what jailbox-git reads. All that git prints of a repository, its index and its packed
// refs, and the parcels that come from a stage.

#include <boost/algorithm/hex.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "fsworker/git/blobs.h"
#include "fsworker/git/carried.h"
#include "fsworker/git/lfs.h"
#include "fsworker/git/messages.h"
#include "fsworker/git/restamp.h"
#include "fsworker/git/review.h"
#include "fsworker/git/twins.h"
#include "ipc/digest.h"
#include "ipc/git_file.h"
#include "policy/scan/secrets.h"
#include "tests/fuzz/target.h"
#include "tests/unit/support/scratch.h"

namespace {

using namespace fsworker::git;

/// What git prints: by one of its arguments, or else this.
std::map<std::string, std::string> printedFor;
std::string printed;
/// By the same arguments.
std::map<std::string, std::string> givenTo;
std::vector<ipc::Fd> openInputs;

}  // namespace

// These take the place of the library's, since a process for each input would be too slow.
std::string Git::run(const Words& arguments, std::string_view input) const {  // NOLINT
  for (const std::string& argument : arguments) {
    if (printedFor.contains(argument)) return givenTo[argument] = input, printedFor[argument];
  }
  return printed;
}
std::string Git::line(const Words& arguments) const {
  return run(arguments);
}
std::optional<std::string> Git::ask(const Words&) const {  // NOLINT
  return std::nullopt;
}
Running Git::start(const Words& arguments, int input, int output) const {
  openInputs.emplace_back(dup(input));
  ipc::writeAll(output, run(arguments), "cannot print");
  return {0, "", {}};
}
void Running::finish() {}  // NOLINT

namespace fuzz {
namespace {

struct Folder : support::Scratch {
  Folder() {
    // Before anything else takes that number.
    dup2(ipc::makeMemoryFile({}).release(), ipc::kGitTransit);
    for (const char* file : {"tree/a", "tree/ab", "tree/b/c", "refs/other"}) write(file, "");
  }
};

const Folder& folder() {
  static const Folder folder;
  return folder;
}

const Git& anyGit() {
  static const Git git("/nonexistent", {});
  return git;
}

Site anySite() {
  ipc::Draft<ipc::ToGit> request;
  auto setup = request->initSetup();
  setup.setFolder(ipc::bytes(folder().path().native()));
  return Site(setup);
}

Repository anyRepository() {
  return {.config = Config(anyGit()), .git = anyGit()};
}

void fillTransit(std::string_view bytes) {
  require(ftruncate(ipc::kGitTransit, 0) == 0 && lseek(ipc::kGitTransit, 0, SEEK_SET) == 0);
  writeToTransit(bytes);
}

std::string idOf(size_t number) {
  return fmt::format("{:040x}", number + 1);
}

/// Whatever a repository calls a file, it is that one file in each of git's lists.
void checkPathFromGit(std::string_view path) {
  const std::string id(40, 'a');
  std::vector<std::string> seen;
  const auto take = [&](const Version& it) {
    seen.push_back(fmt::format("{} {}", it.id, it.path));
  };
  printed = fmt::format("100644 blob {}\t{}{}", id, path, '\0');
  forEachVersionIn(anyGit(), id, take);
  printed = fmt::format(":000000 100644 {0:040} {1} A{2}{3}{2}", 0, id, '\0', path);
  forEachNewVersion(anyGit(), id, take);
  for (const Difference& it : differences(anyGit(), {})) take({it.newId, it.path});
  require(seen == std::vector(3, fmt::format("{} {}", id, path)));
}

/// No setting brings a line of its own into the stage's config, and no URL its password.
void checkSettingsFromGit(std::string_view text) {
  const auto [remote, url] = fields<2>(text);
  if (remote.find('\n') != text.npos || text.find("hunter2") != text.npos) return;
  printed = fmt::format("local{0}file:c{0}remote.{1}.url\nhttps://{2}{3}@a.test/{0}", '\0', remote,
                        "me:hunter2", url);
  const std::string config = configText(repositorySettings(Config(anyGit()), true));
  require(config.find("hunter2") == config.npos);
  for (const std::string_view line : split(config, '\n')) {
    require(line == "[core]" || line.starts_with("[remote \"") ||
            (line.starts_with('\t') && line.ends_with('"')));
  }
}

void checkLists(std::string_view text) {
  if (!text.empty() && text.find('\0') == text.npos) {
    checkPathFromGit(text);
    checkSettingsFromGit(text);
  }
  // Git would never print most of this, so any exception will do.
  printed = text;
  const auto ignore = [](const Version&) {};
  unless<std::exception>([] { return readTips(anyGit()).lines(); });
  unless<std::exception>([] { return differences(anyGit(), {}); });
  unless<std::exception>([] { return configText(repositorySettings(Config(anyGit()), true)); });
  unless<std::exception>([&] { return forEachNewVersion(anyGit(), "1", ignore), true; });
  unless<std::exception>([&] { return forEachVersionIn(anyGit(), "1", ignore), true; });
  const auto pass = [](const Object&, const Piece&) {};
  unless<std::exception>([&] { return forEachObject(anyGit(), "1", pass), true; });
}

void receiveInto(ipc::GitCommits::Builder reply) {
  static const Site site = anySite();
  static const Repository repository = anyRepository();
  ipc::Draft<ipc::GitState> state;
  state->setHead(ipc::bytes(idOf(0)));
  fillTransit("");
  receive(
      site, []() -> const Repository& { return repository; }, *state, reply);
}

/// Each line is PARENTS|AUTHOR|SUBJECT|PATH. No commit's words pass for another commit or a change.
void checkCommits(std::string_view text) {
  constexpr size_t kShown = 500;
  if (text.empty() || text.find('\0') != text.npos) return;
  std::vector<std::array<std::string_view, 4>> commits;
  std::string pairs;
  for (const std::string_view line : split(text, '\n')) {
    const std::string id = idOf(commits.size());
    const auto [count, author, subject, path] = commits.emplace_back(fields<4>(line));
    Words parents;
    while (parents.size() < count.size()) parents.push_back(idOf(commits.size() + parents.size()));
    printedFor["--topo-order"] += fmt::format("commit {1}\n{2}{0}{3}{0}{4}{0}\n", '\0', id,
                                              fmt::join(parents, " "), author, subject);
    pairs += parents.empty() ? id + '\n' : fmt::format("{} {}\n", id, parents[0]);
    std::string& changes = printedFor["--always"].append(id) += '\0';
    if (!path.empty()) changes += fmt::format(":100644 100755 {1} {1} M{0}{2}{0}", '\0', id, path);
  }
  ipc::Draft<ipc::GitCommits> reply;
  receiveInto(*reply);
  require(reply->getCommits().size() == commits.size() && givenTo["--always"] == pairs);
  for (size_t i = 0; const auto it : reply->asReader().getCommits()) {
    const auto [count, author, subject, path] = commits[i];
    require(ipc::view(it.getId()) == idOf(i++));
    require(ipc::view(it.getAuthor()) == author.substr(0, kShown));
    require(ipc::view(it.getSubject()) == subject.substr(0, kShown));
    require(it.getChanges().size() == (path.empty() ? 0U : 1U));
    require(path.empty() || ipc::view(it.getChanges()[0].getPath()) == path);
  }
}

/// COMMITS|CHANGES, which git would never print. So any exception will do.
void checkDamagedCommits(std::string_view text) {
  const auto [commits, changes] = fields<2>(text);
  printedFor = {{"--topo-order", std::string(commits)}, {"--always", std::string(changes)}};
  ipc::Draft<ipc::GitCommits> reply;
  unless<std::exception>([&] { return receiveInto(*reply), true; });
}

/// No blob's bytes pass for the next one's head.
void checkObjects(std::string_view text) {
  const std::array<std::string_view, 3> blobs = fields<3>(text);
  for (size_t i = 0; const std::string_view bytes : blobs) {
    printedFor["--batch"] +=
        fmt::format("{0} missing\n{0} blob {1}\n{2}\n", idOf(i++), bytes.size(), bytes);
    printedFor["--batch-check==%(objectsize)"] += fmt::format("={}\n", bytes.size());
    printedFor["--batch==%(objectsize)"] += fmt::format("={}\n{}\n", bytes.size(), bytes);
  }
  size_t seen = 0;
  forEachObject(anyGit(), "1", [&](const Object& it, const Piece& piece) {
    require(it.id == idOf(seen) && it.type == "blob" && piece.bytes == blobs.at(seen++));
  });
  require(seen == blobs.size());
  Blobs reader(anySite(), anyRepository());
  for (const std::string_view bytes : blobs) {
    require(reader.read("1", "") == bytes);
    // It becomes part of a path.
    if (const auto id = lfsIdIn(bytes)) require(isId(*id));
  }
}

std::optional<Words> parcelsInTransit() {
  return unless<std::runtime_error>([] {
    Words contents;
    const bool hasPack = forEachParcel([&](const Parcel& parcel, FILE* bytes) {
      require(isId(parcel.id));
      const auto keep = [&](const Piece& piece) { contents.emplace_back(piece.bytes); };
      if (!forEachPiece(bytes, parcel.size, keep)) throw std::runtime_error("cut short");
    });
    contents.push_back(ipc::readAll(ipc::kGitTransit, SIZE_MAX, "cannot read the pack"));
    require(hasPack ? contents.back().starts_with("PACK") : contents.back().empty());
    return contents;
  });
}

/// FIRST|SECOND|PACK, and then the text as the whole file.
void checkParcels(std::string_view text) {
  const auto [first, second, pack] = fields<3>(text);
  const Words sent = {std::string(first), std::string(second), fmt::format("PACK{}", pack)};
  fillTransit("");
  for (const std::string_view bytes : {first, second}) {
    Parcel{Parcel::Blob, idOf(0), bytes.size()}.announce();
    writeToTransit(bytes);
  }
  writeToTransit(sent[2]);
  require(parcelsInTransit() == sent);
  fillTransit(text);
  parcelsInTransit();
}

std::string bytesOfId(const std::string& hex) {
  return boost::algorithm::unhex(hex);
}

/// As in gitformat-index(5).
struct Index {
  struct Entry {
    std::string path;
    std::string id;
    uint32_t modified = 1;
  };

  static std::string number(size_t value) { return bytesOfId(fmt::format("{:08x}", value)); }

  static std::string dropped(size_t count) {
    std::string bytes(1, static_cast<char>(count & 0x7f));
    while ((count >>= 7) != 0) bytes.insert(0, 1, static_cast<char>(0x80 | (--count & 0x7f)));
    return bytes;
  }

  std::string bytes() const {
    std::string all = "DIRC" + number(version) + number(entries.size());
    std::string last;
    for (const auto& [path, id, modified] : entries) {
      std::string entry = number(1) + number(1) + number(modified) + std::string(28, '\0');
      const bool hasMoreFlags = version > 2 && path.size() % 2 == 0;
      const size_t flags = (hasMoreFlags ? 0x4000 : 0) | std::min<size_t>(path.size(), 0xfff);
      entry += bytesOfId(id) + number(flags << 16).substr(0, hasMoreFlags ? 4 : 2);
      const size_t same = version < 4 ? 0 : std::ranges::mismatch(last, path).in1 - last.begin();
      if (version == 4) entry += dropped(last.size() - same);
      entry.append(path, same).append(version < 4 ? 8 - entry.size() % 8 : 1, '\0');
      all += entry;
      last = path;
    }
    return all + bytesOfId(idSize == 40 ? ipc::sha1Hex(all) : ipc::sha256Hex(all));
  }

  size_t version;
  size_t idSize;
  std::vector<Entry> entries;
};

/// A file that is not the one that its entry knows loses its time, and nothing else changes.
void checkDoubts(Index index) {
  folder().write("index", index.bytes());
  doubtReplaced(folder() / "index", folder() / "tree", {"", std::string(index.idSize, '0')});
  const ipc::Fd tree(open((folder() / "tree").c_str(), O_PATH | O_CLOEXEC));
  for (Index::Entry& entry : index.entries) {
    if (faccessat(tree.get(), entry.path.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
      entry.modified = 0;
    }
  }
  require(folder().read("index") == index.bytes());
}

/// The entry of `b/c` gets the original's id in place of its twin's, and nothing else changes.
void checkTwin(Index index) {
  const std::string original(index.idSize, '1');
  const std::string twin = index.entries.at(0).id;
  std::erase_if(index.entries, [](const Index::Entry& it) { return it.path == "b/c"; });
  index.entries.push_back({"b/c", twin});
  folder().write("index", index.bytes());
  printedFor = {{"diff-files", fmt::format(":100644 100644 {1} 0 M{0}b/c{0}", '\0', original)},
                {"hash-object", twin}};
  settleTwinsInIndex(anyGit(), folder().path(),
                     {.workTree = folder() / "tree", .refs = {{"refs/replace/" + original, twin}}});
  index.entries.back().id = original;
  require(folder().read("index") == index.bytes());
}

/// FORMAT|DAMAGE|PATHS, one a line. Each file's id is spelled `wwww…` in the index.
void checkIndex(std::string_view text) {
  const auto [format, damage, paths] = fields<3>(text);
  if (format.empty() || paths.empty() || paths.find('\0') != paths.npos) return;
  Index index{2U + static_cast<uint8_t>(format[0] - '2') % 3U, format.size() == 1 ? 40U : 64U};
  for (const std::string_view path : split(paths, '\n')) {
    index.entries.push_back({std::string(path), std::string(index.idSize, '7')});
  }
  checkDoubts(index);
  checkTwin(index);

  std::string bytes = index.bytes();
  for (size_t i = 0; i + 1 < damage.size(); i += 2) {
    bytes[static_cast<uint8_t>(damage[i]) % bytes.size()] = damage[i + 1];
  }
  folder().write("index", bytes);
  const Head head{"", std::string(index.idSize, '0')};
  unless<std::exception>(
      [&] { return adoptCopies(folder() / "index", folder() / "tree", head), 1; });
  require(folder().read("index").size() == bytes.size());
}

/// Git is spared only if the branch is where we think.
void checkPackedRefs(std::string_view text) {
  folder().write("HEAD", "ref: refs/heads/a\n");
  folder().write("packed-refs", text);
  const Tips tips{{"refs/heads/a", "1"}, {{"refs/heads/a", "1"}}};
  if (!hasTips(folder().path(), folder().path(), tips)) return;
  const std::string lines = fmt::format("\n{}\n", text);
  require(lines.find("\n1 refs/heads/a\n") != lines.npos);
  require(lines.find("\n1 refs/heads/b\n") == lines.npos);
}

/// An `@` is a secret. A commit's twin has none, and the same tree.
void checkMessage(std::string_view text) {
  static const std::string value = std::string("ghp") + "_q7Zr4Lm2vX9wK3bT8nYc5HdJ1sF6gA0eUpRi";
  // The fuzzer learns it from comparisons.
  if (text.find(value.substr(4, 4)) != text.npos) return;
  const std::string tree = fmt::format("tree {}\n", idOf(0));
  std::string commit = tree;
  for (const char byte : text) commit += byte == '@' ? ' ' + value + ' ' : std::string(1, byte);
  const std::string twin = twinOfMessage(commit, "key");
  require(twin.starts_with(tree));
  // Some neighbours make the scanner take a key for an example.
  require(twin.find(value) == twin.npos || policy::findSecrets(twin, 1).empty());
}

}  // namespace

void check(std::string_view input) {
  folder();
  printed.clear();
  printedFor.clear();
  openInputs.clear();
  const auto [kind, text] = fields<2>(input);
  if (kind == "lists") checkLists(text);
  if (kind == "commits") checkCommits(text);
  if (kind == "damaged") checkDamagedCommits(text);
  if (kind == "objects") checkObjects(text);
  if (kind == "parcels") checkParcels(text);
  if (kind == "index") checkIndex(text);
  if (kind == "refs") checkPackedRefs(text);
  if (kind == "message") checkMessage(text);
}

}  // namespace fuzz
