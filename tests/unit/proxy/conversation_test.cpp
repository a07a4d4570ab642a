#include <gmock/gmock.h>
#include <zlib.h>

#include "policy/base64.h"
#include "tests/unit/proxy/bench.h"
#include "tests/unit/support/dice.h"

namespace netbridge::proxy {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string kOk = "HTTP/1.1 200 OK\r\n";
const std::string kChunked = "Transfer-Encoding: chunked\r\n\r\n";

std::string request(const std::string& line, const std::string& rest = "\r\n") {
  return line + " HTTP/1.1\r\nHost: a.test\r\nAuthorization: Bearer " + kStandIn + "\r\n" + rest;
}

std::string deflated(const std::string& text) {
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(text.data()), text.size());
  return packed.substr(0, size);
}

std::vector<std::string> cut(support::Dice& dice, std::string_view bytes) {
  std::vector<std::string> pieces;
  while (!bytes.empty())
    bytes.remove_prefix(pieces.emplace_back(bytes.substr(0, 1 + dice.below(20))).size());
  return pieces;
}

TEST(Conversation, HoweverAnEchoIsPackedAndCutItHasTheStandInAndIsOtherwiseTheSame) {
  support::Dice dice(1);
  const std::string pieces[] = {"#",    "#", kKey.substr(0, 9), kKey.substr(1) + " ", "\n",
                                "\xff", "a "};
  const std::string head = kOk + "X-Seen: " + kKey + "\r\n";
  for (int round = 0; round < 200; ++round) {
    std::string body;
    std::string expected;
    for (const char byte : dice.join(pieces, 1, 12)) {
      body += byte == '#' ? kKey : std::string(1, byte);
      expected += byte == '#' ? kStandIn : std::string(1, byte);
    }
    std::string response = head;
    if (dice.below(2) == 0) {
      response += "Content-Encoding: deflate\r\n";
      body = deflated(body);
    }
    const size_t framing = dice.below(3);
    if (framing == 0) response += "Content-Length: " + std::to_string(body.size()) + "\r\n";
    if (framing < 2) response += "\r\n" + body;
    if (framing == 2) {
      response += kChunked;
      for (const std::string& chunk : cut(dice, body)) appendChunk(response, chunk);
      response += "0\r\nX-Late: " + kKey + "\r\n\r\n";
    }

    Bench bench;
    bench.guestSays(request("GET /"));
    for (const std::string& piece : cut(dice, response)) bench.serverSays(piece);
    bench.conversation.serverEnded("");
    bench.settle();
    std::string_view got = bench.atGuest;
    const Message message = takeMessage(got, MessageReader::Response);
    ASSERT_TRUE(message.isWhole && got.empty()) << bench.atGuest;
    ASSERT_EQ(message.body, expected);
    ASSERT_THAT(bench.atGuest, Not(HasSubstr(kKey)));
  }
}

TEST(Conversation, WhatIsHeldBackDoesNotTellARightGuessFromAWrongOne) {
  const auto passed = [](const std::string& guess) {
    Bench bench;
    bench.guestSays(request("GET /"));
    bench.serverSays(kOk + "\r\nyou said " + guess);
    return bench.atGuest;
  };
  EXPECT_EQ(passed(kKey.substr(0, 5)), passed("wrong"));
  EXPECT_THAT(passed("an event\n"), EndsWith("you said an event\n\r\n"));
}

TEST(Conversation, AnEncodedKeyIsFoundToo) {
  const Bench bench;
  const Disguises& disguises = bench.keyring.disguises();
  for (const char* lead : {"", "a", "ab"}) {
    const std::string encoded = policy::toBase64(lead + kKey + "tail");
    EXPECT_THAT(disguises.apply(encoded), Not(HasSubstr(encoded.substr(4, 6))));
  }
}

TEST(Redactor, FindsAKeyWithAnyMixOfEscapesHoweverItIsCut) {
  const std::vector<std::vector<std::string>> spellings = {
      {"/", "%2F", "%2f", R"(\/)", R"(\\\/)", "&#x2F;"},
      {"q7"},
      {"+", "%2b", "%252B", R"(\u002B)", R"(\\u002b)", "&#43;"},
      {"Lm2v"},
      {"%", "%25"},
      {"25"},
      {"&", "&amp;", R"(\x26)"},
      {"=", R"(\u003d)", "&#061;"}};
  Disguises disguises;
  disguises.addKey("/q7+Lm2v%25&=", kStandIn);
  support::Dice dice(1);
  for (int round = 0; round < 300; ++round) {
    std::string echo = "Lm2v <";
    for (const auto& forms : spellings) echo += forms[dice.below(forms.size())];
    Redactor redactor(disguises);
    std::string shown;
    for (const std::string& piece : cut(dice, echo + ">")) shown += redactor.add(piece);
    ASSERT_EQ(shown + redactor.finish(), "Lm2v <" + kStandIn + ">") << echo;
  }
  EXPECT_EQ(disguises.apply("/q7%2cLm2v%25&="), "/q7%2cLm2v%25&=");
}

TEST(Conversation, NoKeyIsForgottenAndRenewalsEndWithTheCause) {
  for (const size_t count : {kMaxKeys - 1, kMaxKeys}) {
    Bench bench({}, true);
    for (size_t i = 1; i < count; ++i) bench.keyring.setKey(0, "the-key-" + std::to_string(i));
    EXPECT_EQ(bench.keyring.disguises().apply(kKey), kStandIn);
    bench.guestSays(request("GET /"));
    bench.serverSays("HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n");
    EXPECT_EQ(bench.renewals, count < kMaxKeys ? 1 : 0);
    EXPECT_EQ(bench.atGuest.ends_with("start another run\n"), count == kMaxKeys);
  }
}

TEST(Conversation, AnAnswerThatBreaksOffBeforeAnyHasGoneOnIsA502) {
  const std::pair<std::string, unsigned> cases[] = {{kOk + "Content-Length: 4\r\n\r\nhalf", 200},
                                                    {kOk + "Content-Length: 50\r\n\r\nhalf", 502},
                                                    {kOk + "Content-Le", 502},
                                                    {"", 502}};
  for (const auto& [answer, status] : cases) {
    Bench bench;
    bench.guestSays(request("GET /"));
    bench.serverSays(answer);
    bench.conversation.serverEnded("");
    bench.settle();
    EXPECT_THAT(bench.atGuest, StartsWith("HTTP/1.1 " + std::to_string(status)));
    EXPECT_THAT(bench.atGuest, EndsWith(status == 200 ? "half" : "before its answer was whole\n"));
    ASSERT_EQ(bench.records.size(), 1U);
    EXPECT_EQ(bench.records[0].status, status);
  }
}

TEST(Conversation, UnderRulesAQueryMayNotOverrideTheMethod) {
  const std::pair<std::string, bool> cases[] = {
      {"_method=DELETE", false},    {"a=%&%5FMethod=PUT", false},  {"a;+.method=PUT", false},
      {"_method%5B%5D=PUT", false}, {"payment_method=card", true}, {"a=_method&method=b&", true}};
  for (const auto& [query, passes] : cases) {
    Bench ruled({"POST /a"});
    Bench unruled;
    for (Bench* bench : {&ruled, &unruled}) bench->guestSays(request("POST /a?" + query));
    EXPECT_EQ(ruled.atServer, passes ? unruled.atServer : "") << query;
    EXPECT_EQ(ruled.atGuest.ends_with("no _method in a query\n"), !passes);
    EXPECT_THAT(unruled.atServer, HasSubstr(query));
  }
}

TEST(Conversation, ABombIsUnpackedOnlyAsFastAsTheGuestReads) {
  Bench bench;
  bench.guestSays(request("GET /"));
  bench.buffers.fromServer =
      kOk + "Content-Encoding: deflate\r\n\r\n" + deflated(std::string(4 << 20, ' '));
  while (bench.conversation.advance()) {
  }
  EXPECT_GE(bench.buffers.toGuest.size(), kWindow);
  EXPECT_LT(bench.buffers.toGuest.size(), size_t{1} << 20);
}

TEST(Conversation, ARequestThatAServerCouldReadOtherwiseGoesNowhere) {
  for (const std::string& bad : {
           request("POST /", "Content-Length: 1\r\n" + kChunked),
           request("POST /", "Transfer-Encoding: gzip\r\n\r\n"),
           request("POST /", "Transfer-Encoding: gzip, chunked\r\n\r\n"),
           request("POST /", "Transfer_Encoding: chunked\r\n\r\n"),
           request("POST /", "Content-Length: 1\r\nContent-Length: 2\r\n\r\n"),
           request("GET /", "Host: b.test\r\n\r\n"),
           request("GET /", "authorization: 000\r\n\r\n"),
           request("GET /", "X: a\nY: b\r\n\r\n"),
           request("GET /", "X: " + std::string(kWindow, 'x')),
           request("GET https://b.test/"),
           request("GET /%zz"),
           request("CONNECT /"),
           request("get /"),
       }) {
    Bench bench;
    bench.guestSays(bad);
    EXPECT_THAT(bench.atGuest, StartsWith("HTTP/1.1 4")) << bad.substr(0, 200);
    EXPECT_EQ(bench.atServer, "");
    EXPECT_EQ(bench.records.size(), 1U);
  }
}

TEST(Conversation, NothingFollowsAGetWithABodyOrSlipsThroughADeclinedUpgrade) {
  const std::pair<std::string, bool> firsts[] = {
      {request("GET /a"), true},
      {request("GET /a", "Upgrade: websocket\r\n\r\n"), true},
      {request("GET /a", "Content-Length: 1\r\n\r\nx"), false}};
  for (const auto& [first, mayGoOn] : firsts) {
    Bench bench({"GET /a", "GET /b"});
    bench.guestSays(first + request("GET /b") + request("GET /c"));
    EXPECT_THAT(bench.atServer, Not(HasSubstr("/b")));
    for (int i = 0; i < 2; ++i) bench.serverSays("HTTP/1.1 204 No\r\n\r\n");
    EXPECT_EQ(bench.atServer.find("GET /b") != std::string::npos, mayGoOn);
    EXPECT_THAT(bench.atServer, Not(HasSubstr("/c")));
  }
}

TEST(Conversation, ARequestGoesAgainWithANewKeyOnceItsBodyIsThere) {
  Bench bench({}, true);
  bench.guestSays(request("POST /", "Content-Length: 4\r\n\r\nbo"));
  bench.serverSays("HTTP/1.1 401 No\r\nContent-Length: 2\r\n\r\nno");
  EXPECT_EQ(bench.renewals, 1);
  bench.keyring.setKey(0, "the-next-key");
  bench.atServer.clear();
  bench.guestSays("dy");
  EXPECT_THAT(bench.atServer,
              AllOf(StartsWith("dyPOST /"), HasSubstr("the-next-key"), EndsWith("\r\nbody")));
  bench.serverSays("HTTP/1.1 401 " + kKey + " the-next-key\r\nContent-Length: 0\r\n\r\n");
  EXPECT_THAT(bench.atGuest, StartsWith("HTTP/1.1 401 " + kStandIn + " " + kStandIn + "\r\n"));
  EXPECT_EQ(bench.renewals, 1);
}

TEST(Conversation, AFrameThatCannotBeSearchedEndsAWebSocket) {
  for (const char first : {'\x81', '\xc1'}) {
    Bench bench;
    bench.guestSays(request("GET /", "Upgrade: websocket\r\n\r\n"));
    bench.serverSays("HTTP/1.1 101 Go\r\nUpgrade: websocket\r\n\r\n" +
                     std::string{first, 2, 'h', 'i'});
    EXPECT_EQ(bench.atGuest.ends_with("hi"), first == '\x81');
    EXPECT_EQ(bench.conversation.isOver(), first != '\x81');
  }
}

TEST(RequestRule, AllowsOnlyWhatEveryServerReadsAlike) {
  const std::tuple<const char*, const char*, bool> cases[] = {
      {"GET /v1/**", "/v1/a/b", true},
      {" get\t/v1/** ", "/x/../v1//%61", true},
      {"* /**", "/", true},
      {"{GET,PUT} /a/*", "/a/b", true},
      {"GET /a/b%2fc", "/a/b%2Fc", true},
      {"GET /a/**", "/a/b%2Fc", true},
      {"GET /a/*", "/a/b%2Fc", false},
      {"POST /v1/**", "/v1/a", false},
      {"GET /v1/**", "/v1/", false},
      {"GET /v1/**", "/V1/a", false},
      {"GET /v1/**", "/v10/a", false},
      {"GET /v1/**", "//v1/a", false},
      {"GET /v1/**", "/.//v1/a", false},
      {"GET /**", "/\\v1/a", false},
      {"GET /**", "/%2Fv1/a", false},
      {"GET /v1/**", "/v1/%2E%2e/a", false},
      {"GET /v1/**", "/v1/%252e%252e/a", false},
      {"GET /v1/**", "/v1/..\\a", false},
      {"GET /v1/**", "/v1/..;x/a", false},
      {"GET /a/*.png", "/a/b;.png", false}};
  for (const auto& [rule, path, allows] : cases) {
    EXPECT_EQ(policy::RequestRule::parse(rule).surelyMatches(
                  "GET", policy::RequestPath::parse(path).value()),
              allows)
        << rule << " on " << path;
  }
}

}  // namespace
}  // namespace netbridge::proxy
