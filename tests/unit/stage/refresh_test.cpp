#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "fsworker/paths/files.h"
#include "fsworker/stage/editor.h"
#include "fsworker/stage/replaced.h"
#include "tests/unit/scan/samples.h"
#include "tests/unit/stage/bench.h"
#include "tests/unit/support/dice.h"

namespace fsworker {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;

const std::string kToken = [] {
  support::Dice dice(1);
  return samples::draw("ghp_{a36}", dice);
}();
const std::string kLarge(size_t{4} << 20, 'x');

class Staging : public testing::Test, public StageBench {
 protected:
  std::string reasonFor(std::string_view name) {
    const Record record =
        withStage([&](auto& it) { return it.recordOf(RelativePath::parse(name)); });
    return record.kind == Record::LeftOut ? record.reason : "(not left out)";
  }

  bool isLinked(std::string_view name) const {
    std::error_code missing;
    return fs::equivalent(project / name, folder / "lower" / name, missing);
  }

  void writeReadOnly(const std::string& name, std::string_view bytes) const {
    remove(project / name);
    project.write(name, bytes);
    fs::permissions(project / name, fs::perms::owner_read);
  }

  void restartMachine() const {
    std::fstream(folder / "data/unsynced", std::ios::in | std::ios::out) << "another boot";
  }

  // As a file is whose bytes had not reached the disk.
  static void hollow(const fs::path& file) {
    const auto time = last_write_time(file);
    resize_file(file, 0);
    last_write_time(file, time);
  }

  void whiteOut(std::string_view name) const {
    create_directories(upper(name).parent_path());
    ipc::check(mknod(upper(name).c_str(), S_IFCHR, 0), "mknod");
  }
};

TEST_F(Staging, CopiesFilesLinksAndFoldersWithTheirModesAndTimes) {
  project.write("bin/tool", "#!/bin/sh\n");
  fs::permissions(project / "bin/tool", fs::perms(04750));
  last_write_time(project / "bin/tool", fs::file_time_type::clock::now() - std::chrono::days(9));
  fs::create_symlink("/etc/passwd", project / "out");
  create_directory(project / "empty");
  ASSERT_EQ(mkfifo((project / "pipe").c_str(), 0600), 0);
  project.write("sub/.git/config", "");
  refresh();
  EXPECT_EQ(seen("bin/tool"), "#!/bin/sh\n");
  EXPECT_EQ(fs::status(upper("bin/tool")).permissions(), fs::perms(0750));
  EXPECT_EQ(last_write_time(upper("bin/tool")), last_write_time(project / "bin/tool"));
  EXPECT_EQ(read_symlink(upper("out")), "/etc/passwd");
  EXPECT_TRUE(is_directory(upper("empty")));
  EXPECT_FALSE(exists(upper("pipe")));
  EXPECT_FALSE(exists(upper("sub/.git")));
  EXPECT_THAT(differences(), IsEmpty());
}

TEST_F(Staging, FreesReplacedBasesAndNoOthers) {
  const auto textOf = [](char name) { return std::string(5000, name); };
  for (const char name : std::string("abcde")) project.write(std::string(1, name), textOf(name));
  refresh();
  withStage([](Stage& stage) {
    for (const char* name : {"d", "a", "b"}) stage.setBase(RelativePath::parse(name), 0);
  });
  const std::string bases = folder.read("data/base");
  for (const char name : std::string("abd")) EXPECT_EQ(bases.find(name), bases.npos) << name;
  for (const char name : std::string("ce")) EXPECT_NE(bases.find(textOf(name)), bases.npos) << name;
}

TEST_F(Staging, LeavesOutSecretsUnderAnyName) {
  project.write(".env", "A=name\n");
  create_hard_link(project / ".env", project / "twin");
  project.write("conf/real", "B=2\n");
  fs::create_symlink("real", project / "conf/.env.local");
  project.write("config.js", "\ntoken = " + kToken);
  project.write("straddles", std::string((1 << 20) - 10, '\n') + kToken + "\n");
  project.write("dump", kLarge + "\n" + kToken + "\n");
  project.write("plain", "text");
  for (int round = 0; round < 2; ++round) {
    refresh();
    for (const char* name : {"twin", "conf/real", "straddles", "dump"}) {
      EXPECT_EQ(seen(name), std::nullopt) << name;
    }
    // The twin then has one name, and still holds what was secret.
    remove(project / ".env");
  }
  EXPECT_EQ(seen("plain"), "text");
  EXPECT_THAT(seen("config.js").value(), testing::StartsWith("\ntoken = JAILBOX_STANDIN_"));
  EXPECT_EQ(reasonFor("straddles"), "github-token, line 1048567");
  EXPECT_EQ(folder.read("data/base").find(kToken), std::string::npos);
  EXPECT_THAT(differences(), IsEmpty());
}

TEST_F(Staging, TakesBackWhatIsNoLongerAllowedAndKeepsTheAgentsVersion) {
  project.write(".env", "A=name\n");
  project.write("a.js", kToken);
  project.write("b.js", kToken);
  rules.allow = {".env", "*.js"};
  refresh();
  EXPECT_EQ(seen(".env"), "A=name\n");
  agentWrites("b.js", kToken + " edited");
  rules.allow = {};
  EXPECT_THAT(refresh(), ElementsAre("b.js"));
  for (const char* name : {"a.js", "b.js"}) EXPECT_EQ(seen(name), std::nullopt) << name;
  EXPECT_THAT(seen(".env").value(), testing::StartsWith("A=JAILBOX_STANDIN_"));
  const fs::path batch = fs::directory_iterator(folder / "data/aside")->path() / "0";
  EXPECT_EQ(file_size(batch / "b.js"), kToken.size() + 7);
}

TEST_F(Staging, KnowsAHiddenFileThroughALinkedFolderAndInAHiddenOne) {
  for (const char* name : {"real/settings", "real/other", "private/a/b", "plain"}) {
    project.write(name, name);
  }
  fs::create_symlink("real", project / "conf");
  fs::create_symlink("conf/settings", project / ".env");
  fs::create_hard_link(project / "private/a/b", project / "copy");
  fs::create_hard_link(project / "plain", project / "twin");
  rules.exclude = {"private"};
  refresh();
  for (const char* name : {"real/settings", "copy"}) EXPECT_EQ(reasonFor(name), kOtherName) << name;
  EXPECT_EQ(seen("real/other"), "real/other");
  EXPECT_EQ(seen("twin"), "plain");
}

TEST_F(Staging, FollowsTheBuyerOnlyWhereTheAgentChangedNothing) {
  for (const char* name : {"theirs", "both", "same", "gone", "kept", "dir/a", "type"}) {
    project.write(name, "base");
  }
  refresh();
  for (const char* name : {"both", "kept", "dir/own"}) agentWrites(name, "agent");
  agentWrites("same", "buyer");
  for (const char* name : {"gone", "kept", "dir", "type"}) remove_all(project / name);
  for (const char* name : {"theirs", "both", "same", "new/file", "type/inner"}) {
    project.write(name, "buyer");
  }
  refresh();
  for (const char* name : {"theirs", "new/file", "type/inner"}) EXPECT_EQ(seen(name), "buyer");
  for (const char* name : {"gone", "dir/a"}) EXPECT_EQ(seen(name), std::nullopt);
  EXPECT_THAT(differences(), ElementsAre("M both", "A dir", "A dir/own", "M kept"));
}

TEST_F(Staging, AFolderThatIsNoLongerListedStillShowsEveryChange) {
  for (const char* name : {"dir/edited", "dir/dropped"}) project.write(name, "1");
  const RelativePath dir = RelativePath::parse("dir");
  const auto settle = [&] {
    while (withStage([&](auto& it) { return it.recordOf(dir).project; }) == Stamp()) refresh();
  };
  settle();
  project.write("dir/edited", "2");
  refresh();
  EXPECT_EQ(seen("dir/edited"), "2");
  remove(upper("dir/dropped"));
  withStage([&](Stage& stage) { stage.setBase(dir / "dropped", 0); });
  refresh();
  EXPECT_EQ(seen("dir/dropped"), "1");
  settle();
  project.write("dir/added", "3");
  refresh();
  EXPECT_EQ(seen("dir/added"), "3");
}

TEST_F(Staging, AReplacedFileIsNewerThanWhatTheAgentBuilt) {
  project.write("a.c", "1");
  refresh();
  project.write("a.c", "2");
  last_write_time(project / "a.c", fs::file_time_type::clock::now() - std::chrono::hours(1));
  agentWrites("a.o", "built from 1");
  refresh();
  EXPECT_GT(last_write_time(upper("a.c")), last_write_time(upper("a.o")));
}

TEST_F(Staging, AFileThatTheAgentHasOpenToWriteIsNotReplaced) {
  project.write("log", "base");
  refresh();
  project.write("log", "buyer");
  {
    const std::ofstream held(upper("log"), std::ios::app);
    refresh(false);
    EXPECT_EQ(seen("log"), "base");
  }
  refresh(false);
  EXPECT_EQ(seen("log"), "buyer");
  EXPECT_FALSE(exists(folder / "data/aside"));
}

TEST_F(Staging, LinksTheBulkUnlessItIsTrackedOrSmallAndNested) {
  for (const char* name : {"node_modules/p/index.js", "node_modules/p/test.pem",
                           "node_modules/.env", "vendor/p/a.go", "pkg/node_modules/p/a.js"}) {
    project.write(name, "x");
  }
  writeReadOnly("data.bin", kLarge);
  writeReadOnly("tracked.bin", kLarge);
  verdict.tracked = {"vendor", "tracked.bin"};
  refresh();
  for (const char* name : {"node_modules/p/index.js", "node_modules/p/test.pem", "data.bin"}) {
    EXPECT_TRUE(isLinked(name)) << name;
  }
  for (const char* name : {"vendor/p/a.go", "pkg/node_modules/p/a.js", "tracked.bin"}) {
    EXPECT_TRUE(exists(upper(name)) && hard_link_count(project / name) == 1) << name;
  }
  EXPECT_EQ(seen("node_modules/.env"), std::nullopt);

  remove_all(project / "node_modules/p");
  project.write("node_modules/q/index.js", "y");
  writeReadOnly("data.bin", kLarge + "\n" + kToken);
  refresh();
  EXPECT_EQ(seen("node_modules/p/index.js"), std::nullopt);
  EXPECT_EQ(seen("node_modules/q/index.js"), "y");
  EXPECT_EQ(seen("data.bin"), std::nullopt);
  EXPECT_THAT(differences(), IsEmpty());
}

TEST_F(Staging, CopiesALargeFileThatCanBeWrittenAndKeepsNoBaseOfIt) {
  for (const char* name : {"log", "both", "gone", "leaks"}) project.write(name, kLarge);
  writeReadOnly("thawed", kLarge);
  project.write("disk", "boot");
  resize_file(project / "disk", 8 * kLarge.size());
  refresh();
  EXPECT_EQ(hard_link_count(project / "log"), 1);
  EXPECT_EQ(file_size(folder / "data/base"), 0);
  EXPECT_TRUE(seen("disk") == project.read("disk"));
  EXPECT_LT(statusOf(open(upper("disk"))).st_blocks * S_BLKSIZE, kLarge.size());

  agentWrites("both", "agent");
  for (const char* name : {"log", "both", "new"}) project.write(name, kLarge + "more");
  project.write("leaks", kLarge + "\n" + kToken);
  fs::permissions(project / "thawed", fs::perms::owner_write, fs::perm_options::add);
  remove(project / "gone");
  refresh(false);
  for (const char* name : {"log", "gone", "leaks"}) EXPECT_TRUE(seen(name) == kLarge) << name;
  for (const char* excluded : {"one", "another"}) {
    rules.exclude = {excluded};
    refresh();
    for (const char* name : {"log", "new"}) EXPECT_TRUE(seen(name) == kLarge + "more") << name;
    for (const char* name : {"gone", "leaks"}) EXPECT_FALSE(seen(name)) << name;
    EXPECT_TRUE(exists(upper("thawed")) && !isLinked("thawed"));
    EXPECT_THAT(differences(), ElementsAre("M both"));
  }
  EXPECT_FALSE(exists(folder / "data/aside"));
}

TEST_F(Staging, ScansWhatWasWrittenLocallyAmongThePackages) {
  const std::vector<std::string> local = {
      "node_modules/.package-lock.json",
      "node_modules/.pnpm/lock.yaml",
      "node_modules/.cache/loader/0.json",
      "node_modules/@s/p/package.json",
      ".venv/bin/activate",
      ".venv/lib/python3/site-packages/p.dist-info/direct_url.json",
      ".tox/py3/log/1.log",
      "vendor/composer/installed.json",
      "small/node_modules/.yarn-integrity",
  };
  const std::vector<std::string> packages = {
      "node_modules/p/test/fixture.js",
      "node_modules/p/vendor/fixture.js",
      "node_modules/.pnpm/p@1/node_modules/p/fixture.js",
      ".venv/lib/python3/site-packages/six.py",
      ".venv/bin/tool",
      "small/node_modules/p/fixture.js",
  };
  const std::string text = "url = https://" + kToken + "@host.example/p\n";
  for (const auto& name : local) project.write(name, "harmless");
  for (const auto& name : packages) project.write(name, text);
  // Until the stamps have settled, each folder is listed anyway.
  const RelativePath last = RelativePath::parse(".venv/bin");
  while (withStage([&](auto& it) { return it.recordOf(last).project; }) == Stamp()) refresh();
  for (const auto& name : local) std::ofstream(project / name) << text;
  for (const auto& name : local) EXPECT_EQ(seen(name), "harmless") << name;
  for (int round = 0; round < 2; ++round) {
    refresh();
    for (const auto& name : local) {
      EXPECT_THAT(seen(name).value_or(""), testing::HasSubstr("//JAILBOX_STANDIN_")) << name;
    }
  }
  for (const auto& name : packages) EXPECT_EQ(seen(name), text) << name;
  project.write(local.front(), kToken);
  refresh();
  EXPECT_EQ(seen(local.front()), std::nullopt);
  EXPECT_THAT(differences(), IsEmpty());
}

TEST_F(Staging, AWriteToAFileThatASaveHasReplacedComesBack) {
  const auto revisit = [&](bool hasAgent) {
    return withStage([&](Stage& stage) { return revisitReplaced(stage, hasAgent); });
  };
  std::map<std::string, ipc::Fd> found;
  for (const char* name : {"late", "twice", "gone", "idle"}) project.write(name, "base");
  refresh();
  layers.expectAgent();
  for (const char* name : {"late", "twice", "gone", "idle"}) {
    found[name] = open(upper(name));
    project.write(name, "buyer");
  }
  remove(project / "gone");
  refresh(false);
  EXPECT_THAT(revisit(true), IsEmpty());
  EXPECT_EQ(seen("late"), "buyer");
  for (const char* name : {"late", "twice", "gone"}) {
    const std::string old = fmt::format("/proc/self/fd/{}", found[name].get());
    std::ofstream(old, std::ios::app) << " agent";
    last_write_time(old, last_write_time(fs::path(old)) + std::chrono::seconds(1));
  }
  agentWrites("twice", "newer");
  EXPECT_THAT(revisit(true), ElementsAre("twice"));
  refresh();
  for (const char* name : {"late", "gone"}) EXPECT_EQ(seen(name), "base agent");
  EXPECT_EQ(seen("twice"), "newer");
  EXPECT_THAT(differences(), ElementsAre("M gone", "M late", "M twice"));
  const RelativePath late = RelativePath::parse("late");
  EXPECT_EQ(withStage([&](auto& it) { return it.baseOf(it.recordOf(late)).read(); }), "base");
  EXPECT_THAT(revisit(false), IsEmpty());
  EXPECT_FALSE(hasReplaced(layers));
}

TEST_F(Staging, WhatAPowerCutHasEmptiedIsNoChangeOfTheAgents) {
  const std::string receipt = "node_modules/.package-lock.json";
  for (const bool losesRecords : {false, true}) {
    for (const char* name : {"saved", "mine"}) project.write(name, "base");
    refresh();
    withStage([](Stage& stage) { stage.unsynced().flush(); });
    agentWrites("mine", "agent");
    const std::string added = fmt::format("dir{}/new", losesRecords);
    const std::string text = fmt::format("buyer {}", losesRecords);
    const auto size = file_size(folder / "data/manifest");
    for (const std::string& name : {std::string("saved"), {"mine"}, added, receipt}) {
      project.write(name, text);
    }
    refresh();
    for (const fs::path& it : {upper("saved"), upper(added), folder / "lower" / receipt})
      hollow(it);
    if (losesRecords) resize_file(folder / "data/manifest", size);
    EXPECT_THAT(differences(), testing::Contains("M mine"));
    restartMachine();
    EXPECT_THAT(differences(), testing::Each(testing::AnyOf("M mine", "A dirtrue")));
    refresh();
    for (const std::string& name : {std::string("saved"), added, receipt}) {
      EXPECT_EQ(seen(name), text) << name;
    }
    EXPECT_THAT(differences(), ElementsAre("M mine"));
  }
  EXPECT_FALSE(exists(folder / "data/aside"));
}

TEST_F(Staging, HasAMarkOnlyWithoutChangesAndItFollowsGit) {
  for (const char* name : {"a/b/c", "node_modules/p/i.js", ".git/HEAD"}) project.write(name, "1");
  refresh();
  agentWrites(".git/HEAD", "one");
  agentWrites(".git/index", "one");
  const std::string first = mark();
  ASSERT_NE(first, "");
  agentWrites(".git/index", "two");
  agentWrites("a/b/c", "1");
  EXPECT_EQ(mark(), first);
  std::set<std::string> marks = {"", first};
  for (const char* text : {"one", "two"}) {
    agentWrites(".git/refs/heads/index", text);
    EXPECT_TRUE(marks.insert(mark()).second);
  }
  for (const char* name : {"a/b/new", "a/.git", "node_modules/p/i.js", "a/b/c"}) {
    EXPECT_NE(mark(), "");
    agentWrites(name, "2");
    EXPECT_EQ(mark(), "") << name;
    remove(upper(name));
  }
  EXPECT_EQ(mark(), "");
}

TEST_F(Staging, CopiesTheBulkWhereNoOverlayCanBeHad) {
  project.write("node_modules/p/test.pem", kToken);
  verdict.canOverlay = false;
  refresh();
  EXPECT_TRUE(exists(upper("node_modules/p/test.pem")));
  EXPECT_TRUE(is_empty(folder / "lower"));
}

TEST_F(Staging, ReadsTheOverlaysMarksAndDiscardsThem) {
  project.write("node_modules/p/a", "a");
  project.write("node_modules/p/b", "b");
  writeReadOnly("data.bin", kLarge);
  refresh();
  whiteOut("node_modules/p/a");
  whiteOut("data.bin");
  agentWrites("node_modules/p/b", "changed");
  refresh();
  EXPECT_THAT(differences(), ElementsAre("D data.bin", "D node_modules/p/a", "M node_modules/p/b"));
  withStage([](Stage& stage) {
    for (const char* name : {"data.bin", "node_modules"}) {
      stage.discard(RelativePath::parse(name), "batch");
    }
  });
  refresh();
  EXPECT_THAT(differences(), IsEmpty());
  EXPECT_EQ(seen("node_modules/p/a"), "a");
  EXPECT_TRUE(isLinked("data.bin"));
  EXPECT_EQ(folder.read("data/discarded/batch/node_modules/p/b"), "changed");
}

TEST_F(Staging, ABaseSaysWhetherAChangeWaits) {
  project.write("a", "base");
  refresh();
  agentWrites("a", "agent");
  const auto setBase = [&](std::string_view bytes) {
    withStage([&](Stage& stage) {
      const RelativePath path = RelativePath::parse("a");
      stage.setBase(path, stage.recordOf(path).mode, Extent::holding(bytes));
    });
  };
  setBase("agent");
  EXPECT_THAT(differences(), IsEmpty());
  setBase("base");
  EXPECT_THAT(differences(), ElementsAre("M a"));
}

TEST_F(Staging, DiscardingPutsBackABaseUnlessItHoldsASecret) {
  refresh();
  for (const std::string& base : {std::string("plain"), kToken}) {
    agentWrites("a", "agent");
    withStage([&](Stage& stage) {
      const RelativePath path = RelativePath::parse("a");
      stage.setBase(path, S_IFREG | 0600, Extent::holding(base));
      stage.discard(path, std::to_string(base.size()));
    });
    EXPECT_EQ(seen("a"), base == kToken ? std::nullopt : std::optional(base));
    EXPECT_THAT(differences(), IsEmpty());
  }
}

TEST_F(Staging, ACrashOnEitherSideOfASwapShowsNoChangeOfTheAgents) {
  for (const bool swapped : {false, true}) {
    project.write("a", "old");
    refresh();
    withStage([&](Stage& stage) {
      const RelativePath path = RelativePath::parse("a");
      Record next{Record::Copied, stage.recordOf(path).mode};
      stage.manifest().bases().store(Extent::holding("new"), next);
      next.staged = Stamp::of(
          Editor::create(layers.upper(), Editor::kSpare, next, stage.baseOf(next), {0, UTIME_NOW}));
      stage.manifest().saveIntent(path, next);
    });
    if (swapped) {
      ASSERT_EQ(renameat2(AT_FDCWD, upper("a").c_str(), AT_FDCWD, upper(Editor::kSpare).c_str(),
                          RENAME_EXCHANGE),
                0);
    }
    std::ofstream(folder / "data/manifest", std::ios::app) << "torn";
    EXPECT_THAT(differences(), IsEmpty());
    project.write("a", "newest");
    refresh();
    EXPECT_EQ(seen("a"), "newest");
    EXPECT_FALSE(exists(upper(Editor::kSpare)));
  }
}

TEST_F(Staging, RandomSavesAreFollowedAndNoneOfTheAgentsFilesIsLost) {
  support::Dice dice(13);
  const char* names[] = {"a", "b", "c"};
  std::map<std::string, std::string> agents;
  const auto put = [](const fs::path& top, const fs::path& name, const std::string& bytes) {
    fs::path at = top;
    for (const fs::path& part : name.parent_path()) {
      if (!is_directory(at /= part)) remove(at);
    }
    remove_all(top / name);
    create_directories(at);
    std::ofstream(top / name) << bytes;
  };
  refresh();
  for (int step = 0; step < 600; ++step) {
    const std::string name = dice.join(names, 1, 3, "/");
    std::error_code notThere;
    if (step >= 300 && dice.below(8) == 0) {
      put(upper(""), name, agents[name] = fmt::format("agent {}", step));
      std::erase_if(agents, [&](const auto& it) {
        return !is_regular_file(fs::status(upper(it.first), notThere));
      });
    } else if (dice.below(4) == 0) {
      remove_all(project / name, notThere);
    } else {
      put(project.path(), name, fmt::format("buyer {}", step));
    }
    if (dice.below(3) > 0) continue;
    refresh(dice.below(2) == 0);
    for (const auto& [path, bytes] : agents) ASSERT_EQ(seen(path), bytes) << step;
    if (step >= 300) continue;
    ASSERT_THAT(differences(), IsEmpty()) << step;
    const auto count = [](const fs::path& top) {
      return std::distance(fs::recursive_directory_iterator(top), {});
    };
    ASSERT_EQ(count(project.path()), count(upper(""))) << step;
    for (const auto& entry : fs::recursive_directory_iterator(project.path())) {
      const std::string path = entry.path().lexically_relative(project.path());
      if (entry.is_regular_file()) {
        ASSERT_EQ(seen(path), project.read(path)) << step;
      }
    }
  }
  EXPECT_FALSE(agents.empty());
}

}  // namespace
}  // namespace fsworker
