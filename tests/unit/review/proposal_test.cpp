#include "fsworker/stage/compare/proposal.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "tests/unit/support/dice.h"

namespace fsworker {
namespace {

using testing::ElementsAre;

// A line for each letter.
std::string lines(std::string_view letters) {
  std::string text;
  for (const char letter : letters) text += {letter, '\n'};
  return text;
}

Version file(std::string bytes, mode_t mode = 0644) {
  return Version::holding(S_IFREG | mode, std::move(bytes));
}

Sides sides(std::string_view base, std::string_view stage, std::string_view project) {
  return {file(lines(base)), file(lines(stage)), file(lines(project))};
}

TEST(Proposal, IsTheAgentsVersionIfTheBuyerChangedNothing) {
  const Proposal proposal(sides("abc", "aXc", "abc"));
  EXPECT_EQ(proposal.after.bytes, lines("aXc"));
  EXPECT_FALSE(proposal.merged);
  EXPECT_EQ(proposal.conflict, "");
}

TEST(Proposal, MergesChangesInDifferentPlaces) {
  const Proposal proposal(sides("abcdef", "XbcdefY", "abPQRdef"));
  EXPECT_EQ(proposal.after.bytes, lines("XbPQRdefY"));
  EXPECT_TRUE(proposal.merged);
  EXPECT_THAT(proposal.conflicts, ElementsAre(false, false));
}

TEST(Proposal, LeavesOutWhatBothDidAlike) {
  const Proposal proposal(sides("abcde", "XbcdY", "Xbcde"));
  EXPECT_EQ(proposal.after.bytes, lines("XbcdY"));
  EXPECT_THAT(proposal.conflicts, ElementsAre(false));
}

TEST(Proposal, ChangesThatOverlapOrTouchAreConflicts) {
  for (const std::string_view project : {"aPcdefg", "abPdefg", "acdefg", "abPcdefg"}) {
    const Proposal proposal(sides("abcdefg", "aXcdefY", project));
    EXPECT_EQ(proposal.conflict, "you have changed the same lines") << project;
    EXPECT_THAT(proposal.conflicts, ElementsAre(true, false)) << project;
  }
}

TEST(Proposal, WhatHasNoLinesClashesAsAWhole) {
  const Version binary = file(std::string("\0a", 2));
  EXPECT_EQ(Proposal({file("a"), file("b"), {}}).conflict, "you have deleted it");
  EXPECT_TRUE(Proposal({file("a"), {}, file("b")}).clashesWhole);
  EXPECT_TRUE(Proposal({file("a"), binary, file("b")}).clashesWhole);
  EXPECT_TRUE(Proposal(sides("abcde", "Xbcde", "abcde"), true).clashesWhole);
  EXPECT_FALSE(Proposal({file("a"), binary, file("a")}).clashesWhole);
}

TEST(Proposal, ModesMergeAndNoSetIdBitLands) {
  const auto modeOf = [](mode_t base, mode_t stage, mode_t project) {
    return Proposal({file("a", base), file("b", stage), file("a", project)}).after.mode & ALLPERMS;
  };
  EXPECT_EQ(modeOf(0644, 0744, 0600), 0700);
  EXPECT_EQ(modeOf(0644, 06755, 0644), 0755);
  EXPECT_EQ(modeOf(0755, 0755, 04755), 0755);
  EXPECT_EQ(Proposal({{}, file("a", 04000), {}}).after.mode & ALLPERMS, 0400);
}

TEST(Proposal, ANewModeKeepsTheBuyersNewBytes) {
  const Version old = file(std::string("\0a", 2));
  const Proposal proposal({old, file(old.bytes, 0755), file("mine")});
  EXPECT_EQ(proposal.after.bytes, "mine");
  EXPECT_EQ(proposal.after.mode & ALLPERMS, 0755);
}

// Lines are numbered, so that no change can be placed in two ways.
TEST(Proposal, SomeHunksNowAndTheRestLaterComeToTheSame) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    support::Dice dice(seed);
    std::string base, stage, project, both;
    for (int i = 0; i < 12; ++i) {
      const std::string line = fmt::format("line {}\n", i);
      const std::string edits[] = {"", fmt::format("new {}\n", i),
                                   line + fmt::format("and {}\n", i)};
      const std::string& edit = edits[dice.below(3)];
      const size_t who = dice.below(4);
      const std::string gap = fmt::format("gap {}\n", i);
      base += line + gap;
      stage += (who % 2 == 1 ? edit : line) + gap;
      project += (who >= 2 ? edit : line) + gap;
      both += (who > 0 ? edit : line) + gap;
    }
    const Sides first{file(base), file(stage), file(project)};
    const Proposal proposal(first);
    ASSERT_EQ(proposal.after.bytes, both) << seed;
    ASSERT_TRUE(policy::accountsFor(proposal.edits, project, both)) << seed;
    if (project == base) continue;

    std::vector<bool> taken(proposal.edits.size());
    for (size_t i = taken.size(); i-- > 0;) {
      const auto [old, now] = proposal.edits[i];
      taken[i] = dice.below(2) == 0;
      if (taken[i])
        project.replace(old.start, old.end - old.start, both, now.start, now.end - now.start);
    }
    const Proposal rest({advanceBase(first, taken, false), first.stage, file(project)});
    ASSERT_EQ(rest.after.bytes, both) << seed;
    ASSERT_EQ(rest.conflict, "") << seed;
  }
}

TEST(TakesBack, WhatAResetWouldRemove) {
  const Version committed = file("one\ntwo\nthree\nfour\n");
  const Version base = file("one\nmy work in progress\ntwo\nthree\nfour\n");
  const auto judged = [&](const Version& stage) {
    return takesBack({base, stage, base}, committed);
  };
  EXPECT_TRUE(judged(committed));
  EXPECT_TRUE(judged({}));
  EXPECT_TRUE(judged(file("one\ntwo\nthree\nFOUR\n")));
  EXPECT_TRUE(judged(file("one\nsomething else\ntwo\nthree\nfour\n")));
  EXPECT_TRUE(judged(file("one\nTWO\nthree\nfour\n")));
  EXPECT_FALSE(judged(file("one\nmy work in progress\nTWO\nthree\nfour\n")));
  EXPECT_FALSE(judged(file("one\nmy work in progress\ntwo\nthree\nFOUR\n")));
  EXPECT_FALSE(judged(file("one\nmy work in progress, finished\ntwo\nthree\nfour\n")));
}

TEST(TakesBack, AnUntrackedFileOnlyByDeletingIt) {
  EXPECT_TRUE(takesBack({file("notes\n"), {}, file("notes\n")}, {}));
  EXPECT_FALSE(takesBack({file("notes\n"), file("more\n"), file("notes\n")}, {}));
  EXPECT_FALSE(takesBack({file("a\n"), {}, file("saved later\n")}, file("a\n")));
}

}  // namespace
}  // namespace fsworker
