#include "fsworker/git/history.h"

#include <fmt/core.h>

#include <algorithm>

#include "ipc/digest.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSmallPacks = 30;
constexpr uintmax_t kSmallPack = 16 << 20;

constexpr const char* kListOfIds = "--reuse-delta";

const char* onMissing(bool isPartial) {
  return isPartial ? "--missing=allow-any" : "--missing=error";
}

// Returns the stem of each new pack. A stage is no place to search for better deltas. Those that
// exist are kept.
Words packObjects(const Git& git, const Path& packs, const char* kindOfInput,
                  std::string_view input, bool isPartial) {
  const std::string names =
      git.run({"pack-objects", "-q", kindOfInput, "--non-empty", "--delta-base-offset",
               "--window=0", "--compression=1", onMissing(isPartial), packs / "pack"},
              input);
  Words made;
  for (const std::string_view name : split(names, '\n')) {
    made.push_back(fmt::format("pack-{}", name));
    if (isPartial) writeText(packs / (made.back() + ".promisor"), "");
  }
  return made;
}

// Each start after a commit adds one, and git looks for an object in each.
void joinSmallPacks(const Git& git, const Path& packs, bool isPartial) {
  std::vector<Path> small;
  for (const fs::directory_entry& entry : fs::directory_iterator(packs)) {
    if (entry.path().extension() == ".pack" && entry.file_size() < kSmallPack)
      small.push_back(entry);
  }
  if (small.size() <= kMaxSmallPacks) return;
  std::string names;
  for (const Path& path : small) names += path.filename().native() + "\n";
  packObjects(git, packs, "--stdin-packs", names, isPartial);
  for (Path& path : small) {
    for (const char* end : {".idx", ".pack", ".rev", ".promisor"}) {
      fs::remove(path.replace_extension(end));
    }
  }
}

}  // namespace

Path tipsRecordOf(const Site& site, const Repository& repository) {
  return site.offered(repository.name) /
         ("tips-" + ipc::sha256Hex(readText(repository.common / "shallow")));
}

void cacheHistory(const Site& site, const Repository& repository, const Tips& tips) {
  const Path cache = site.offered(repository.name);
  const Path record = tipsRecordOf(site, repository);
  std::string packed = readText(record);
  const std::string wanted = tips.lines("^");
  if (packed == wanted) return;
  const Git git = repository.git.withObjects(cache / "objects", {repository.common / "objects"});
  const Path packs = cache / "objects/pack";
  fs::create_directories(packs);
  writeText(cache / kUnsifted, "");
  // A tip that has a twin may be gone from the project too.
  std::erase(packed, '^');
  const std::string revisions = tips.lines() + linesOf(presentAmong(git, packed), "^");
  const bool isPartial = repository.config.isPartial();
  if (repository.subfolder.empty()) {
    packObjects(git, packs, "--revs", revisions, isPartial);
  } else {
    Pending listing(git,
                    {"rev-list", "--stdin", "--objects", "--no-object-names", "--filter=blob:none",
                     onMissing(isPartial)},
                    revisions);
    packObjects(git, packs, kListOfIds, listing.output(Pending::kAnySize), isPartial);
  }
  joinSmallPacks(git, packs, isPartial);
  writeText(record, wanted);
}

Ids cacheObjects(const Site& site, const Repository& repository, const Git& bare, const Ids& ids) {
  const Path objects = site.offered(repository.name) / "objects";
  const Git project = bare.withObjects(objects, {repository.common / "objects"});
  Ids present = presentAmong(project, linesOf(ids));
  if (!present.empty()) packObjects(project, objects / "pack", kListOfIds, linesOf(present), false);
  return present;
}

void dropFromCache(const Site& site, const Repository& repository, const Git& bare,
                   const Ids& ids) {
  if (ids.empty()) return;
  const std::string all = Pending(bare, {"cat-file", "--batch-all-objects", "--unordered",
                                         "--buffer", "--batch-check=%(objectname)"})
                              .output(Pending::kAnySize);
  std::string kept;
  for (const std::string_view id : split(all, '\n')) {
    if (!ids.contains(id)) kept.append(id) += '\n';
  }
  const Path packs = site.offered(repository.name) / "objects/pack";
  const Words made = packObjects(bare, packs, kListOfIds, kept, repository.config.isPartial());
  for (const fs::directory_entry& entry : fs::directory_iterator(packs)) {
    if (std::ranges::count(made, entry.path().stem().native()) == 0) fs::remove(entry);
  }
}

}  // namespace fsworker::git
