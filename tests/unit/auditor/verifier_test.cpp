#include <fmt/core.h>
#include <gmock/gmock.h>

#include "auditor/public_key.h"
#include "tests/unit/auditor/sample_log.h"
#include "tests/unit/support/dice.h"

namespace auditor {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// "intact", "unproven", or "entry N" and its fault.
std::string verdict(std::string_view text, const Evidence& evidence,
                    const ipc::ThreadTeam& team = ipc::ThreadTeam()) {
  LineReader log(fileWith(text), "log");
  const Report report = verifyLog(log, evidence, {}, team);
  if (report.fault) return fmt::format("entry {} {}", report.fault->entry, report.fault->what);
  return report.verdict() == Verdict::Intact ? "intact" : "unproven";
}

auto blames(size_t entry, const char* words = "") {
  return AllOf(StartsWith(fmt::format("entry {} ", entry)), HasSubstr(words));
}

// Continues a log with members of the test's choosing.
void appendSigned(Lines& lines, const SigningKey& key, std::string_view members) {
  const std::string previous = lines.empty() ? "genesis" : ipc::contentHash(lines.back());
  lines.push_back(
      key.sign(fmt::format(R"({{"seq":{},{},"prevHash":"{}"}})", lines.size(), members, previous)));
}

std::string announcing(std::string_view operation, const SigningKey& key, int format = 1) {
  return fmt::format(R"("operation":"{}","format":{},"publicKey":"{}")", operation, format,
                     encodeKey(key.publicKey()));
}

class VerifierTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(verdict(log.text, pinned), "intact");
    ASSERT_EQ(verdict(log.text, checkpointed), "intact");
  }

  Lines firstLines(int count) const { return {log.lines.begin(), log.lines.begin() + count}; }

  const SampleLog log;
  const SigningKey stranger;
  const Evidence pinned{.pinned = {log.key.publicKey()}};
  const Evidence checkpointed{.pinned = pinned.pinned, .checkpoints = {log.checkpoint(5)}};
};

TEST_F(VerifierTest, EveryChangedOrDroppedByteNamesItsEntry) {
  size_t entry = 0;
  for (size_t at = 0; at < log.text.size(); entry += log.text[at++] == '\n' ? 1 : 0) {
    for (const int bits : {0x01, 0x20, 0x80}) {
      std::string text = log.text;
      text[at] = static_cast<char>(text[at] ^ bits);
      ASSERT_THAT(verdict(text, pinned), blames(entry)) << text;
    }
    ASSERT_THAT(verdict(std::string(log.text).erase(at, 1), checkpointed), blames(entry)) << at;
  }
}

TEST_F(VerifierTest, EveryRemovalAndRepetitionFails) {
  for (int at = 0; at < 5; ++at) {
    Lines lines = log.lines;
    lines.erase(lines.begin() + at);
    EXPECT_THAT(verdict(joined(lines), checkpointed), blames(at, "missing"));
    EXPECT_NE(verdict(joined(lines), pinned), "intact");
    lines.insert(lines.begin() + at, 2, log.lines[at]);
    EXPECT_THAT(verdict(joined(lines), pinned), blames(at + 1));
  }
}

TEST_F(VerifierTest, EveryOtherOrderFails) {
  Lines lines = log.lines;
  int orders = 0;
  for (; std::ranges::next_permutation(lines).found; ++orders) {
    const size_t first = std::ranges::mismatch(lines, log.lines).in1 - lines.begin();
    ASSERT_THAT(verdict(joined(lines), pinned), blames(first));
  }
  EXPECT_EQ(orders, 119);
}

TEST_F(VerifierTest, EveryTruncationFails) {
  for (size_t size = 0; size < log.text.size(); ++size) {
    const std::string text = log.text.substr(0, size);
    ASSERT_EQ(verdict(text, pinned), "unproven") << size;
    ASSERT_THAT(verdict(text, checkpointed), blames(std::ranges::count(text, '\n'), "shorter"));
  }
}

TEST_F(VerifierTest, CrashPastTheCheckpointIsOnlyUnproven) {
  const Evidence earlier{.pinned = pinned.pinned, .checkpoints = {log.checkpoint(2)}};
  EXPECT_EQ(verdict(joined(firstLines(3)) + R"({"seq":3,"ti)" + std::string(99, '\0'), earlier),
            "unproven");
  EXPECT_THAT(verdict(joined(firstLines(3)) + "hello", earlier), blames(3));
}

TEST_F(VerifierTest, KeyFromTheLogItselfProvesNothing) {
  EXPECT_EQ(verdict(log.text, {}), "unproven");
  EXPECT_EQ(verdict(log.text, {.pinned = {stranger.publicKey()}}), "unproven");
  EXPECT_THAT(verdict(log.text, {.pinned = pinned.pinned, .sessionKeys = {stranger.publicKey()}}),
              blames(0, "another key"));
  EXPECT_THAT(verdict(log.text, {.pinned = pinned.pinned, .session = "s2"}), blames(0, "not s2"));
}

TEST_F(VerifierTest, EvenTheRightKeyCannotRewriteHistory) {
  Lines lines = firstLines(2);
  appendSigned(lines, log.key, R"("operation":"read","path":"other")");
  EXPECT_THAT(verdict(joined(lines) + log.lines[3] + '\n', pinned), blames(3, "not chained"));
  appendSigned(lines, log.key, R"("operation":"of_a_later_version")");
  appendSigned(lines, log.key, R"("operation":"session_end")");
  EXPECT_EQ(verdict(joined(lines), pinned), "intact");
  EXPECT_THAT(verdict(joined(lines), checkpointed), blames(4, "checkpoint"));
}

TEST_F(VerifierTest, SignedEntriesMustStillMakeSense) {
  const auto after = [&](int count, std::string_view members) {
    Lines lines = firstLines(count);
    appendSigned(lines, log.key, members);
    return verdict(joined(lines), pinned);
  };
  EXPECT_EQ(after(0, announcing(kStart, log.key)), "unproven");
  EXPECT_THAT(after(0, announcing(kStart, log.key, 2)), blames(0, "format"));
  EXPECT_THAT(after(0, announcing(kResume, log.key)), blames(0, "is not session_start"));
  EXPECT_THAT(after(1, announcing(kStart, log.key)), blames(1, "second"));
  EXPECT_THAT(after(1, R"("operation":"read","path":"a","path":"b")"), blames(1, "two members"));
  EXPECT_THAT(after(5, R"("operation":"read")"), blames(5, "follows the end"));
}

TEST_F(VerifierTest, ResumedLogNeedsEveryKeyPinned) {
  const Evidence both{.pinned = {log.key.publicKey(), stranger.publicKey()}};
  const auto resumed = [&](const SigningKey& signsResume, const SigningKey& signsEnd) {
    Lines lines = firstLines(3);
    appendSigned(lines, signsResume, announcing(kResume, stranger));
    appendSigned(lines, signsEnd, R"("operation":"session_end")");
    return joined(lines);
  };
  EXPECT_EQ(verdict(resumed(stranger, stranger), both), "intact");
  EXPECT_EQ(verdict(resumed(stranger, stranger), pinned), "unproven");
  EXPECT_EQ(verdict(resumed(stranger, stranger), {.pinned = {stranger.publicKey()}}), "unproven");
  EXPECT_THAT(verdict(resumed(log.key, stranger), both), blames(3, "signature"));
  EXPECT_THAT(verdict(resumed(stranger, log.key), both), blames(4, "signature"));
}

// Long lines, so that few of them make several batches.
TEST_F(VerifierTest, ManyThreadsNameTheFirstBadEntryAndFollowEachKey) {
  const ipc::ThreadTeam team(4);
  const Evidence both{.pinned = {log.key.publicKey(), stranger.publicKey()}};
  const std::string read = R"("operation":"read","path":")" + std::string(40'000, 'a') + '"';
  constexpr size_t kResumedAt = 10;
  constexpr size_t kLength = 24;
  const auto logWithWrongKeyAt = [&](size_t wrong) {
    Lines lines = firstLines(1);
    while (lines.size() < kLength) {
      const bool byStranger = (lines.size() >= kResumedAt) != (lines.size() == wrong);
      appendSigned(lines, byStranger ? stranger : log.key,
                   lines.size() == kResumedAt ? announcing(kResume, stranger) : read);
    }
    return lines;
  };
  Lines sound = logWithWrongKeyAt(kLength);
  appendSigned(sound, stranger, R"("operation":"session_end")");
  ASSERT_EQ(verdict(joined(sound), both, team), "intact");
  for (size_t wrong = 1; wrong < kLength; ++wrong) {
    Lines lines = logWithWrongKeyAt(wrong);
    lines.insert(lines.begin() + static_cast<ptrdiff_t>(wrong) + 1, "a later fault");
    EXPECT_THAT(verdict(joined(lines), both, team), blames(wrong, "signature"));
  }
}

TEST_F(VerifierTest, ConversionsAreNamed) {
  Lines crlf = log.lines;
  for (std::string& line : crlf) line += '\r';
  EXPECT_THAT(verdict(joined(crlf), pinned), blames(0, "CRLF"));
  EXPECT_THAT(verdict("\xEF\xBB\xBF" + log.text, pinned), blames(0, "BOM"));
  EXPECT_THAT(verdict("\xFF\xFE" + log.text, pinned), blames(0, "UTF-16"));
  EXPECT_THAT(verdict(log.text + '\n', pinned), blames(5, "empty line"));
}

TEST_F(VerifierTest, CostlyLinesAreRefused) {
  std::string objects = R"({"a":[{})";
  while (objects.size() < (1 << 20)) objects += ",{}";
  EXPECT_THAT(verdict(objects + "]}\n", pinned), blames(0, "too many"));
  EXPECT_THAT(verdict(std::string(1 << 20, '[') + '\n', pinned), blames(0, "too deeply"));
  LineReader endless = LineReader::open("/dev/zero");
  EXPECT_THAT(verifyLog(endless, pinned).fault.value().what, HasSubstr("bytes long"));
}

TEST(Verifier, RandomLogsPassUntilDamaged) {
  constexpr const char* kPieces[] = {
      "a", "\"", "\\", "\n", "\r", "\xff", "\u2028", R"(,"signature":")", R"("})", "\x1b[2J"};
  support::Dice dice(7);
  for (int round = 0; round < 200; ++round) {
    Lines paths(dice.below(6));
    for (std::string& path : paths) path = dice.join(kPieces, 0, 6) + dice.bytes(8);
    const SampleLog log("s", paths);
    ASSERT_EQ(log.lines.size(), paths.size() + 2);
    const Evidence evidence{.pinned = {log.key.publicKey()}};
    ASSERT_EQ(verdict(log.text, evidence), "intact") << log.text;
    std::string text = log.text;
    text.replace(dice.below(text.size()), dice.below(4), dice.bytes(3));
    ASSERT_EQ(verdict(text, evidence) == "intact", text == log.text) << text;
  }
}

TEST(PublicKey, IsReadAsPeopleSaveIt) {
  const std::string base64 = "4t0SFhIOdk5J1uQea/isFVxNA1up3BociGb011gIzbE=";
  const std::string spki = "MCowBQYDK2VwAyEA" + base64;
  const auto pem = [](const std::string& body, const std::string& end) {
    return fmt::format("-----BEGIN PUBLIC KEY-----{1}{0}{1}-----END PUBLIC KEY-----{1}", body, end);
  };
  std::string utf16 = "\xFF\xFE";
  for (const char c : base64 + "\r\n") utf16 += {c, '\0'};
  ASSERT_TRUE(decodeKey(base64));
  for (const std::string& text :
       {base64 + "\n", "\xEF\xBB\xBF" + base64 + "\r\n", '"' + base64 + '"', base64.substr(0, 43),
        utf16, spki, pem(spki, "\n"), pem(spki, "\r\n"), pem(spki, "\\n"), pem(spki, " ")}) {
    EXPECT_EQ(parseKey(text), decodeKey(base64)) << text;
  }
  const std::string x25519 = "MCowBQYDK2VuAyEA" + base64;
  for (const std::string& text : {std::string(), base64.substr(4), pem(x25519, "\n"),
                                  pem(spki, "\n") + pem(spki, "\n"), "\x81" + base64.substr(1)}) {
    EXPECT_FALSE(parseKey(text)) << text;
  }
}

}  // namespace
}  // namespace auditor
