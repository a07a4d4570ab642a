#include "fsworker/git/twins.h"

#include <fmt/format.h>

#include "ipc/git_file.h"
#include "policy/stand_in.h"

namespace fsworker::git {

namespace fs = std::filesystem;

Sifting Sifting::read(const Site& site, std::string_view repository) {
  const auto frame = readUnsynced(site.received(repository) / kSiftingFile);
  if (!frame) return {};
  const auto stored = frame->as<ipc::GitSifting>();
  Sifting sifting{.rules = ipc::copy(stored.getRules()), .twins = mapOf(stored.getTwins())};
  for (const auto tip : split(ipc::view(stored.getTips()), '\n')) sifting.tips.emplace(tip);
  for (const auto path : stored.getPaths()) sifting.paths.emplace(ipc::view(path));
  return sifting;
}

void Sifting::write(const Site& site, std::string_view repository) const {
  ipc::Draft<ipc::GitSifting> stored;
  stored->setRules(ipc::bytes(rules));
  stored->setTips(ipc::bytes(fmt::to_string(fmt::join(tips, "\n"))));
  ipc::fill(stored->initPaths(ipc::count(paths)), {paths.begin(), paths.end()});
  fillPairs(stored->initTwins(ipc::count(twins)), twins);
  writeText(site.received(repository) / kSiftingFile, ipc::gitFileOf(stored.encode()));
}

void storeTwin(const Git& bare, const Path& folder, const Object& original, std::string_view bytes,
               Refs& twins) {
  removeTwin(folder, original.id, twins);
  const std::string id = storeObject(bare.withObjects(folder, {}), original.type, bytes);
  fs::create_directories(looseObject(folder, original.id).parent_path());
  fs::create_hard_link(looseObject(folder, id), looseObject(folder, original.id));
  twins[original.id] = id;
}

void removeTwin(const Path& folder, const std::string& original, Refs& twins) {
  fs::remove(looseObject(folder, original));
  const auto entry = twins.extract(original);
  if (!entry) return;
  // Its other names are those of the originals that it stands for.
  std::error_code missing;
  const Path own = looseObject(folder, entry.mapped());
  if (fs::hard_link_count(own, missing) == 1) fs::remove(own);
}

void requireNoStandIn(const Git& git, const std::string& commits, const std::string& base,
                      const Refs& twins) {
  if (commits.empty()) return;
  const std::string paths =
      git.run({"diff-tree", "--stdin", "-r", "-z", "-m", "--root", "--no-commit-id", "--name-only",
               "--diff-filter=d", "--pickaxe-regex", fmt::format("-S{}", policy::kStandInPattern)},
              commits);
  if (!paths.empty()) refuseCommits(fmt::format("holds a stand-in, in {}", split(paths, '\0')[0]));
  if (twins.empty()) return;
  std::set<std::pair<std::string, std::string>> placed;
  forEachNewVersion(git, commits, [&](const Version& it) {
    if (twins.contains(it.id)) placed.emplace(it.id, it.path);
  });
  if (placed.empty()) return;
  // An amended commit brings again what was there before.
  forEachVersionIn(git, treeOf(git, base), [&](const Version& it) {
    placed.erase({it.id, it.path});
  });
  if (!placed.empty()) refuseCommits("would put a hidden secret into " + placed.begin()->second);
}

}  // namespace fsworker::git
