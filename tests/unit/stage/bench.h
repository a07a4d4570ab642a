#pragma once

#include <fcntl.h>
#include <fmt/core.h>

#include "fsworker/stage/glance.h"
#include "fsworker/stage/refresh.h"
#include "tests/unit/support/scratch.h"

namespace fsworker {

/// A project and its stage, with no sandbox and no mount.
struct StageBench {
  StageBench() {
    for (const char* part : {"data/upper", "lower"}) create_directories(folder / part);
    layers = Layers::open(folder.path());
  }

  static ipc::Fd open(const std::filesystem::path& path) {
    return ipc::Fd(ipc::check(::open(path.c_str(), O_PATH | O_CLOEXEC), path.native()));
  }

  /// As a new process would, at a start or while following. Returns what it set aside.
  std::vector<std::string> refresh(bool atStart = true) {
    Manifest manifest(layers.data());
    const Stage stage(layers, manifest);
    const ipc::Fd root = open(project.path());
    const Bulk bulk(root, open(project.path()), open(folder.path()));
    const Start start{std::exchange(isFirst, false), &bulk,
                      [&](const auto&, bool) { return verdict; }, [](uint64_t, uint64_t) {}};
    Sieve sieve(rules, {});
    const Survey::Terms terms{root, manifest, sieve, team, manifest.rules() != rules};
    const Start* given = atStart ? &start : nullptr;
    auto result = fsworker::refresh(stage, terms, planRefresh(layers, terms, {{}}, given), given);
    manifest.saveRules(rules);
    manifest.compact();
    return result.setAside;
  }

  auto withStage(const auto& use) {
    Manifest manifest(layers.data());
    Stage stage(layers, manifest);
    return use(stage);
  }

  /// Each as "A path", "M path" or "D path".
  std::vector<std::string> differences() {
    std::vector<std::string> lines;
    withStage([&](const Stage& stage) {
      stage.forEachDifference([](const auto&) { return true; },
                              [&](const Difference& it) {
                                const char mark = !it.now ? 'D' : it.base.wasSeen() ? 'M' : 'A';
                                lines.push_back(fmt::format("{} {}", mark, it.path.text()));
                              });
    });
    return lines;
  }

  /// The stager's mark for a stage without changes, or nothing.
  std::string mark() {
    return withStage([&](auto& it) { return markIfUnchanged(it, open(project.path()), {}, team); });
  }

  /// What the agent finds there.
  std::optional<std::string> seen(std::string_view name) const {
    const RelativePath path = RelativePath::parse(name);
    return layers.statusOf(path) ? std::optional(layers.contentOf(path).bytes.read())
                                 : std::nullopt;
  }

  std::filesystem::path upper(std::string_view name) const { return folder / "data/upper" / name; }

  void agentWrites(const std::string& name, std::string_view bytes) const {
    folder.write("data/upper/" + name, bytes);
  }

  support::Scratch project;
  support::Scratch folder;
  Layers layers;
  StageRules rules;
  Start::Verdict verdict{.canOverlay = true};
  ipc::ThreadTeam team{2};
  bool isFirst = true;
};

}  // namespace fsworker
