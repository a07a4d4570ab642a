#include "policy/text.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/unit/support/dice.h"

namespace policy {
namespace {

constexpr size_t kValid = std::string_view::npos;

TEST(Text, FindsWhatIsNotUtf8) {
  EXPECT_EQ(findInvalidUtf8("caf\u00e9 \U0001F600"), kValid);
  // Latin-1, overlong, a surrogate, past U+10FFFF, cut short, a stray continuation.
  for (const std::string bad :
       {"\xe9!", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82", "\x80"}) {
    EXPECT_EQ(findInvalidUtf8("ab" + bad), 2U);
  }
  EXPECT_EQ(toValidUtf8("caf\xe9!"), "caf\uFFFD!");
}

TEST(Text, ClipKeepsCharactersWhole) {
  EXPECT_EQ(clipUtf8("a\U0001F600b", 4), "a");
  EXPECT_EQ(clipUtf8("a\U0001F600b", 5), "a\U0001F600");
  EXPECT_EQ(clipUtf8("ab", 9), "ab");
  EXPECT_GE(clipUtf8(std::string(100, '\x80'), 50).size(), 47U);
}

TEST(Text, EscapesWhatCouldSteerATerminal) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"caf\u00e9 \u65e5 a\\b", "caf\u00e9 \u65e5 a\\b"},
      {"\x1b[2J\a", R"(\x1b[2J\x07)"},
      {"a\r\n\tb\x7f", R"(a\r\n\tb\x7f)"},
      {{"\0", 1}, R"(\x00)"},
      {"\xc2\x9b", "\\u{9b}"},
      {"\x9b!", R"(\x9b!)"},
      {"\xe2\x80\xae\xe2\x80\xac\u200b", "\\u{202e}\\u{202c}\\u{200b}"},
      {"\U000E0041", "\\u{e0041}"},
  };
  for (const auto& [text, shown] : kCases) EXPECT_EQ(escapeForTerminal(text), shown);
}

TEST(Text, AnyBytesComeOutPrintable) {
  support::Dice dice(6);
  for (int round = 0; round < 5000; ++round) {
    const std::string bytes = dice.bytes(24);
    const std::string shown = escapeForTerminal(bytes);
    ASSERT_EQ(findInvalidUtf8(shown), kValid);
    ASSERT_TRUE(std::ranges::none_of(shown, [](uint8_t byte) { return byte < 32 || byte == 127; }));
    ASSERT_EQ(escapeForTerminal(shown), shown);
    ASSERT_EQ(findInvalidUtf8(clipUtf8(toValidUtf8(bytes), dice.below(24))), kValid);
  }
}

TEST(Text, Trims) {
  EXPECT_EQ(trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(trim(" \n"), "");
}

}  // namespace
}  // namespace policy
