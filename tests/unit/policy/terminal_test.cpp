#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "policy/terminal/replay.h"
#include "tests/unit/support/dice.h"

namespace policy {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::PrintToString;
using testing::StartsWith;

// As text, and as vim, less, tmux, readline and the agents' toolkits write them.
constexpr std::string_view kEveryday[] = {
    "“é” 漢字 🙂\r\n\t\b\a",
    "\x1b[0;1;38;2;1;2;3m",
    "\x1b[4:3m",
    "\x1b[12;40H\x1b[K\x1b[2J",
    "\x1b[2;23r\x1bM",
    "\0337\0338\x1b(0lqk\x1b(B",
    "\x1b[?1049h\x1b[?1h\x1b=",
    "\x1b[?1000;1006l",
    "\x1b[?2026h",
    "\x1b[4l\x1b[6 q",
    "\x1b[>4;2m\x1b[>1u\x1b[?u\x1b[<u",
    "\x1b[6n\x1b[c\x1b[>c\x1b[>q\x1b[?2026$p",
    "\x1b[22;0;0t\x1b[18t",
    "\x1b]0;✳ title\a",
    "\x1b]11;?\x1b\\",
    "\x1b]4;1;rgb:00/11/22\a",
    "\x1b]104\a",
    "\x1b]8;id=1;https://a.example/?q\x1b\\link\x1b]8;;\x1b\\",
    "\x1b]9;Done in 3 s\a\x1b]9;4;1;50\a",
    "\x1b]777;notify;Agent;Done\a",
    "\x1b]99;i=1:d=0:p=title;Done\x1b\\",
    "\x1bP0;1q#0;2;0;0;0~-\x1b\\",
};

constexpr std::string_view kDangerous[] = {
    // The clipboard.
    "\x1b]52;c;aGk=\a",
    "\x1b]52;;aGk=\x1b\\",
    "\x1b]52;c;?\a",
    "\x1b]052;c;aGk=\a",
    "\x1b]5522;type=read;\x1b\\",
    "\x1b]1337;Copy=:aGk=\a",
    "\x1b]50;CopyToClipboard=\a",
    "\x1b[?5522h",
    "\x1b[?25;5522h",
    "\x1bPtmux;\x1b\x1b]52;c;aGk=\a\x1b\\",
    // Files and programs.
    "\x1b]1337;File=name=eA==:aGk=\a",
    "\x1b]5113;ac=receive;id=1\x1b\\",
    "\x1b_Gt=t;L3RtcC94\x1b\\",
    "\x18",
    "\x1b[5i",
    "\x1b[?46h",
    "\x1b]7;file:///tmp\a",
    "\x1b]9;7;calc\a",
    "\x1b]777;perl;x\a",
    "\x1b]8;;ssh://x\a",
    "\x1bP1000p\x1b\\",
    // Text that would come back as if it were typed.
    "\x05",
    "\x1b[21t",
    "\x1b[20t",
    "\x1b[021;0t",
    "\x1bP$q;ls\n\x1b\\",
    "\x1bP+q6c73\x1b\\",
    "\x1b]50;?\a",
    "\x1b]4;ls;?\a",
    "\x1b]99;i=ls:p=?;\x1b\\",
    "\x1b[1;1;1;1;1;1*y",
    "\x1bP0;1|17/6c73\x1b\\",
    "\x1bkls\x1b\\",
    "\x1bG",
    // Modes that would be on again, unnoticed.
    "\x1b[?1000s",
    "\x1b[?1000r",
    // Ways to make the terminal read later bytes differently.
    "\x1b%@",
    "\x1b G",
    "\x1b[?2l",
    "\x1b[?7;02l",
    "\x1b[?65538l",
    "\x1b[?38h",
    "\x1b[62;0\"p",
    ("\x1b]0;a\xc2\x9c\xc2\x9d"
     "52;c;aGk=\a"),
    "\x1b]0;a\x9c\a",
    "\x1b]0;a\nb\a",
    "\xc2\x9b",
};

std::string filtered(std::string_view bytes, bool clipboard = false) {
  return TerminalFilter(clipboard).feed(bytes);
}

Replay replayOf(std::string_view bytes) {
  Replay replay;
  TerminalFilter(true).feed(bytes,
                            [&](const Piece& piece, Effect effect) { replay.take(piece, effect); });
  return replay;
}

TEST(TerminalFilter, WhatProgramsDrawWithPassesUnchanged) {
  for (const std::string_view bytes : kEveryday) EXPECT_EQ(filtered(bytes), bytes);
}

TEST(TerminalFilter, WhatReachesBeyondTheScreenIsDroppedWhole) {
  for (const std::string_view bytes : kDangerous) {
    EXPECT_EQ(filtered("<" + std::string(bytes) + ">"), "<>") << PrintToString(bytes);
  }
}

TEST(TerminalFilter, TheClipboardCanBeOpenedOnlyForWriting) {
  EXPECT_EQ(filtered("\x1b]52;c;aGk=\a", true), "\x1b]52;c;aGk=\a");
  EXPECT_EQ(filtered("\x1bPtmux;\x1b\x1b]52;c;aGk=\a\x1b\\", true), "\x1b]52;c;aGk=\a");
  EXPECT_EQ(filtered("\x1b]52;c;?\a\x1b]52;?\a\x1b]1337;Copy=:aGk=\a", true), "");
}

TEST(TerminalFilter, AClipboardPastItsLimitIsDroppedWhole) {
  const auto copying = [](size_t bytes) {
    return "\x1b]52;c;" + std::string(bytes / 3 * 4, 'A') + "\a";
  };
  constexpr size_t kLimit = size_t{3} << 20;
  EXPECT_TRUE(filtered(copying(kLimit - 12), true) == copying(kLimit - 12));
  EXPECT_TRUE(filtered(copying(kLimit + 3) + "after", true) == "after");
}

TEST(TerminalFilter, WhatIsDroppedJoinsNothingAroundIt) {
  EXPECT_EQ(filtered("\x1b\x1b[21t]52;c;aGk=\a"), "]52;c;aGk=\a");
  EXPECT_EQ(filtered("\xc2\x1b[21t\x9d"), "\ufffd\ufffd");
  EXPECT_EQ(filtered("\x1b[2\x05"
                     "1t"),
            "");
  EXPECT_EQ(filtered("\x1b\r]52;c;aGk=\a"), "\r");
  EXPECT_EQ(filtered("\xe0\x82\x9d|\xc0\x9b"), "\ufffd|\ufffd\ufffd");
}

TEST(TerminalFilter, TextGoesOnAfterASequenceThatIsTooLongOrNeverEnds) {
  EXPECT_EQ(filtered("\x1b[" + std::string(Splitter::kMaxSequence, '1') + "mx"), "x");
  EXPECT_EQ(filtered("\x1b]52;c;" + std::string(Splitter::kMaxString, 'A') + "\ax", true), "x");
  EXPECT_EQ(filtered("\x1b]0;open\x1b[mx"), "\x1b[mx");
  EXPECT_EQ(filtered("\x1b]Rx\x1b]P0112233y"), "xy");
}

TEST(TerminalFilter, WhereTheBytesAreCutMakesNoDifference) {
  support::Dice dice(52);
  for (int round = 0; round < 300; ++round) {
    std::string bytes;
    std::string wanted;
    for (int i = 0; i < 6; ++i) {
      const std::string_view everyday = dice.pick(kEveryday);
      bytes.append(everyday).append(dice.pick(kDangerous));
      wanted += everyday;
    }
    TerminalFilter filter(false);
    std::string passed;
    for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
      size = 1 + dice.below(7);
      passed += filter.feed(std::string_view(bytes).substr(at, size));
    }
    ASSERT_EQ(passed, wanted);
  }
}

TEST(ScreenModes, OnlyWhatIsLeftOnIsUndone) {
  const std::pair<std::string_view, std::string_view> kCases[] = {
      {"\x1b[8mx\x1b[m\x1b(0q\x1b(B\x0eq\x0f\x1b[2J\x1b]0;title\a\x1b]11;?\a", ""},
      {"\x1b]11;#000\a\x1b]4;2;#000\a\x1b]111\a\x1b]104\a", ""},
      {"\x1b[8m\x1b(0\x0e", "\x1b[0m\x1b(B\x0f"},
      {"\x1b]4;2;#000\a\x1b]104;3\a\033c", "\x1b]104\a"},
      {"\x1b[4h\x1b[4l\0337\x1b[8m\x1b[m\0338\x1b[?1049h\x1b[1mx\x1b[m\x1b[?1049l", ""},
      {"\x1b[4h\x1b[20h", "\x1b[20l\x1b[4l"},
      // What has been saved comes back.
      {"\x1b[8m\x1b(0\0337\x1b[m\x1b(B\0338", "\x1b[0m\x1b(B"},
      {"\x1b[8m\x1b[s\x1b[m\x1b[u", "\x1b[0m"},
      {"\x1b[8m\x1b[#{\x1b[m\x1b[#}", "\x1b[0m"},
      {"\x1b[8m\x1b[?1048h\x1b[m\x1b[?1048l", "\x1b[0m"},
      {"\x1b[8m\x1b[?1049h\x1b[m\x1b[?1049l", "\x1b[0m"},
      {"\x1b(0\x1b[?1049h\x1b(B", "\x1b[?1049l\x1b[0m\x1b(B"},
      {"\x1b]10;#000;#000\a", "\x1b]110\a\x1b]111\a"},
  };
  for (const auto& [bytes, undoing] : kCases) {
    ScreenModes modes;
    TerminalFilter(false).feed(bytes, std::bind_front(&ScreenModes::take, &modes));
    EXPECT_EQ(modes.undoing(), undoing) << PrintToString(bytes);
  }
}

TEST(Replay, ItHasTheTextAndTheModesButNothingThatActs) {
  const Replay replay =
      replayOf("a\x1b[6n\a\x1b]52;c;aGk=\a\x1b[?1000h\x1b[?2004;25l\x1b[?1000l\x1b[?2004hb");
  EXPECT_EQ(replay.toGoOn(24), "ab\x1b[?2004h\x1b[?25l");
  EXPECT_THAT(replay.toLookBack(24), HasSubstr("\x1b[?2004l\x1b[?25h"));
}

TEST(Replay, TheOtherScreenIsForgottenOnceItIsLeft) {
  EXPECT_EQ(replayOf("$ \x1b[>1u\x1b[?1049hold\x1b[?1049l\x1b[?1049h\x1b[>3unew").toGoOn(24),
            "$ \x1b[>1u\x1b[?1049h\x1b[>3u\x1b[Hnew");
  EXPECT_EQ(replayOf("$ \x1b[?1049h\x1b[>3uold\x1b[?1049l").toGoOn(24), "$ ");
}

TEST(Replay, AProgramThatCountsRowsFromTheTopGetsAnEmptyScreen) {
  EXPECT_EQ(replayOf("\x1b[2;1Hx").toGoOn(3), "\n\n\n\x1b[H\x1b[2;1Hx");
}

TEST(Replay, ItIsBoundedAndBeginsWithAWholePiece) {
  for (const std::string piece : {"漢", "\x1b[31m", "\x1b]8;;https://a.example\x1b\\"}) {
    std::string bytes;
    while (bytes.size() < 3 * Replay::kKept) bytes += piece;
    const std::string kept = replayOf(bytes + "last").toGoOn(24);
    EXPECT_GE(kept.size(), Replay::kKept);
    EXPECT_LE(kept.size(), 2 * Replay::kKept);
    EXPECT_THAT(kept.substr(0, 40), StartsWith(piece));
    EXPECT_THAT(kept.substr(kept.size() - 9), EndsWith("last"));
  }
}

}  // namespace
}  // namespace policy
