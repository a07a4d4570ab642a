#include "netbridge/protocol/json_outline.h"
#include "netbridge/protocol/json_text.h"
#include "netbridge/protocol/room.h"
#include "tests/unit/netbridge/exchange.h"
#include "tests/unit/support/dice.h"

namespace netbridge {
namespace {

std::string randomText(support::Dice& dice, size_t pieces) {
  constexpr std::string_view kWide[] = {"é", "\u2028", "😀", "\n"};
  std::string text;
  while (pieces-- > 0) {
    if (dice.below(4) == 0) {
      text += dice.pick(kWide);
    } else {
      text += static_cast<char>(dice.below(128));
    }
  }
  return text;
}

TEST(JsonText, QuotesAnyTextInTheSizeThatItPredicts) {
  support::Dice dice(1);
  for (const size_t pieces : {0, 1, 7, 300, 40'000}) {
    const std::string text = randomText(dice, pieces);
    const std::string json = quote(text);
    EXPECT_EQ(Json::parse(json), text);
    EXPECT_EQ(json.size(), escapedSize(text) + 2);
  }
}

TEST(Room, KeepsTheMostWholeLinesThatFit) {
  support::Dice dice(2);
  for (int round = 0; round < 500; ++round) {
    const std::string text = randomText(dice, dice.below(200));
    const Room room{dice.below(400)};
    const std::string_view kept = room.fitLines(text);
    ASSERT_LE(escapedSize(kept), room.escaped);
    if (kept.size() == text.size()) continue;
    ASSERT_TRUE(kept.empty() || kept.ends_with('\n'));
    const size_t nextEnd = std::min(text.find('\n', kept.size()), text.size() - 1) + 1;
    ASSERT_GT(escapedSize(text.substr(0, nextEnd)), room.escaped);
  }
}

TEST(Room, HasALimitOnPlainTextToo) {
  const Room room{.escaped = 100, .plain = 4};
  EXPECT_TRUE(room.holds("\"\"\"\""));
  EXPECT_FALSE(room.holds("abcde"));
  EXPECT_EQ(room.fitLines("a\nb\nc\n"), "a\nb\n");
}

TEST(Room, FitsEntriesInFewRoundsEvenIfTheFirstIsHuge) {
  int rounds = 0;
  const auto fitted = Room{1000}.fitEntries(100'000, [&](size_t count) {
    ++rounds;
    return std::string(count == 0 ? 0 : 1001, 'x');
  });
  EXPECT_EQ(fitted.count, 0U);
  EXPECT_LT(rounds, 200);
}

TEST(MessageBuffer, GivesTheSameResultHoweverItArrives) {
  const std::string text = R"({"a":["\"]]","\\",{"b":"é"}],"id":7})";
  MessageBuffer buffer(1024);
  for (const char byte : text) buffer.append({&byte, 1});
  EXPECT_EQ(buffer.parse().value, json::parse(text));
  EXPECT_EQ(buffer.parse().fault, "");
}

TEST(MessageBuffer, TakesAFileOfTheLargestSizeInTheWidestEscapes) {
  constexpr size_t kSize = 300'000;
  EXPECT_EQ(parseMessage("[" + quote(std::string(kSize, '\1')) + "]", kSize).fault, "");
}

TEST(JsonOutline, FindsTheEndOfALongStringWhereverItIsCut) {
  const std::string start = R"({"a":")" + std::string(2000, 'x');
  const std::string end = R"(\"\\\"x\\\\","b":[1]})";
  for (size_t cut = 0; cut <= end.size(); ++cut) {
    JsonOutline outline;
    outline.feed(start + end.substr(0, cut));
    outline.feed(end.substr(cut));
    EXPECT_EQ(outline.text(), R"({"a":"","b":[1]})") << cut;
  }
}

TEST(MessageBuffer, FindsTheIdBehindWhatItCannotParse) {
  std::string manyValues = "[0";
  for (int i = 0; i < 100'000; ++i) manyValues += ",0";
  const std::pair<std::string, std::string> cases[] = {
      {quote(std::string(2 << 20, 'x')), "the file size limit is 1 KiB"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "nested more than 64"},
      {manyValues + "]", "more than 100000 values"},
      {R"("half \ud83d")", "lone surrogate"},
      {R"("other half \udc00")", "lone surrogate"},
      {"\"caf\xE9\"", "UTF-8"},
  };
  for (const auto& [content, fault] : cases) {
    const Message message = parseMessage(R"({"params":{"arguments":{"path":"a","content":)" +
                                         content + R"(},"name":"t"},"id":"é"})");
    EXPECT_THAT(message.fault, HasSubstr(fault));
    EXPECT_EQ(field(message.value, "id"), "é") << fault;
    EXPECT_EQ(field(field(field(message.value, "params"), "arguments"), "path"), "a") << fault;
  }
}

TEST(MessageBuffer, TakesTheGreatestDepthAndNoMore) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(parseMessage(nested(64)).fault, "");
  EXPECT_THAT(parseMessage(nested(65)).fault, HasSubstr("nested more than 64"));
}

TEST(MessageBuffer, KeepsNoNumberThatCouldNotBeWrittenAgain) {
  const Message message = parseMessage(R"({"id":1e999})");
  EXPECT_THAT(message.fault, HasSubstr("number that is too large"));
  EXPECT_TRUE(message.value.is_null());
}

TEST(MessageBuffer, PassesOverAByteOrderMark) {
  EXPECT_EQ(parseMessage("\xEF\xBB\xBF[1]").value, json::parse("[1]"));
}

TEST(MessageBuffer, NamesTheByteThatIsWrong) {
  EXPECT_THAT(parseMessage(R"({"a":1,x})").fault, HasSubstr("at byte 8 "));
}

TEST(MessageBuffer, RefusesWhatIsNotOneJsonValue) {
  using namespace std::string_view_literals;
  for (const auto text : {"{"sv, "]]"sv, "{}{}"sv, "{}\0x"sv, "[1e999]"sv, "hello"sv}) {
    EXPECT_NE(parseMessage(text).fault, "") << text;
  }
}

TEST(MessageBuffer, IsAsNewAfterClear) {
  MessageBuffer buffer(0);
  buffer.append("[[[\"" + std::string(2 << 20, 'x'));
  EXPECT_LE(buffer.text().size(), 1U << 20);
  buffer.clear();
  buffer.append("[1]");
  EXPECT_EQ(buffer.parse().value, json::parse("[1]"));
}

}  // namespace
}  // namespace netbridge
