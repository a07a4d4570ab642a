#include <fmt/core.h>

#include "tests/unit/relay/harness.h"

namespace netbridge::relay {
namespace {

using namespace std::chrono_literals;
using enum policy::State;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string callOf(std::string_view id, std::string_view tool = "read_file") {
  return fmt::format(R"({{"id":"{}","tool":"{}","params":{{"path":"a"}}}})", id, tool);
}

std::string resultOf(std::string_view id, std::string_view more = "") {
  return fmt::format(R"({{"id":"{}","success":true,"metadata":{{"operation":"read"{}}}}})", id,
                     more);
}

TEST(RateLimit, SlidesOverASecondAndAMinute) {
  RateLimit rate;
  const RateLimit::Time start{};
  for (int i = 0; i < 10; ++i) EXPECT_FALSE(rate.take(start));
  EXPECT_EQ(rate.take(start + 999ms), "10 calls a second");
  for (int i = 0; i < 290; ++i) EXPECT_FALSE(rate.take(start + 1s + i * 100ms));
  EXPECT_EQ(rate.take(start + 59s), "300 calls a minute");
  EXPECT_FALSE(rate.take(start + 60s));
}

TEST_F(RelayTest, CallsPassOnlyWhileTheSessionIsActive) {
  const Client agent = joinAsAgent();
  agent->say("mcp:call", callOf("early"));
  EXPECT_THAT(agent->take(), HasSubstr("has not joined"));
  const Client buyer = activeBuyer();
  EXPECT_THAT(agent->take(), testing::ContainsRegex("jailbox:exclusions.*\"active\""));
  buyer->say("jailbox:pause");
  agent->say("mcp:call", callOf("held"));
  EXPECT_THAT(agent->take(), HasSubstr("has paused"));
  buyer->say("jailbox:resume");
  agent->say("mcp:call", callOf("served"));
  EXPECT_THAT(buyer->take(),
              AllOf(HasSubstr("served"), Not(HasSubstr("early")), Not(HasSubstr("held"))));
}

TEST_F(RelayTest, AnAgentCannotActAsTheBuyer) {
  const Client buyer = activeBuyer();
  const Client agent = joinAsAgent();
  for (const char* event : {"jailbox:pause", "jailbox:accept", "jailbox:abort"}) {
    agent->say(event);
    EXPECT_THAT(agent->take(), HasSubstr("FORBIDDEN"));
    EXPECT_EQ(state(), Active);
  }
  agent->say("mcp:call", R"({"id":"1","tool":"read_file","dialect":"mcp"})");
  agent->say("mcp:result", resultOf("1"));
  EXPECT_THAT(buyer->take(), AllOf(HasSubstr("read_file"), Not(HasSubstr("dialect"))));
  EXPECT_EQ(store->counts(job.row.number).reads, 0);
  buyer->say("jailbox:accept");
  EXPECT_EQ(state(), Completed);
}

TEST_F(RelayTest, TheJobsPermissionsHoldWhateverTheBuyerWouldDo) {
  const auto passes = [&](Terms terms, std::string_view tool) {
    job = store->createSession(randomToken(), terms, nowMs).value();
    const Client buyer = activeBuyer();
    joinAsAgent()->say("mcp:call", callOf("1", tool));
    return buyer->take().find("mcp:call") != std::string::npos;
  };
  EXPECT_TRUE(passes({}, "read_file"));
  for (const char* tool : {"write_file", "edit_file", "move_file", "delete_file", "new_tool"}) {
    EXPECT_FALSE(passes({}, tool)) << tool;
    EXPECT_TRUE(passes({.write = true}, tool)) << tool;
  }
  EXPECT_TRUE(passes({.read = false, .write = true}, "write_file"));
  EXPECT_FALSE(passes({.read = false, .write = true}, "read_file"));
  EXPECT_FALSE(passes({.read = false, .write = true}, "edit_file"));
}

TEST_F(RelayTest, ALostBuyerIsHiddenFromTheAgentAndGetsItsCallsAgain) {
  const Client buyer = activeBuyer();
  const Client agent = joinAsAgent();
  agent->say("mcp:call", callOf("before"));
  agent->say("mcp:call", callOf("dropped"));
  agent->take();
  buyer->vanish();
  agent->say("mcp:call", callOf("during"));
  agent->say("mcp:cancel", R"({"id":"dropped"})");
  EXPECT_EQ(state(), Disconnected);
  EXPECT_THAT(activeBuyer()->take(),
              testing::ContainsRegex("mcp:cancel.*dropped.*mcp:call.*before.*during"));
  EXPECT_EQ(agent->take(), "");
}

TEST_F(RelayTest, APauseOutlastsARestartAndTheGraceEnds) {
  activeBuyer()->say("jailbox:pause");
  restart(1ms);
  EXPECT_EQ(state(), Disconnected);
  const Client buyer = activeBuyer();
  EXPECT_EQ(state(), Paused);
  buyer->vanish();
  loop.run();
  EXPECT_EQ(state(), Aborted);
}

TEST_F(RelayTest, ASessionThatIsNotActiveCannotBeAccepted) {
  const Client buyer = joinAsBuyer(job.uid);
  buyer->say("jailbox:accept");
  EXPECT_THAT(buyer->take(), HasSubstr("INVALID_STATE"));
  EXPECT_EQ(state(), Pending);
}

TEST_F(RelayTest, ABuyerCannotAttestFewerCallsThanTheRelaySaw) {
  const Client buyer = activeBuyer();
  const Client agent = joinAsAgent();
  for (const char* id : {"1", "2", "3"}) agent->say("mcp:call", callOf(id));
  for (const char* id : {"1", "2"}) buyer->say("mcp:result", resultOf(id));
  buyer->say("mcp:result", resultOf("3", R"(,"logged":false)"));
  buyer->say("jailbox:checkpoint", fmt::format(R"({{"seq":9,"headHash":"sha256:{:064}","counts":)"
                                               R"({{"filesRead":1,"filesWritten":4}}}})",
                                               0));
  buyer->say("jailbox:accept");
  EXPECT_THAT(buyer->take(), HasSubstr(R"("filesRead":2,"filesWritten":4)"));
}

TEST_F(RelayTest, MalformedMessagesGetAnErrorAndEndNothing) {
  const Client buyer = activeBuyer();
  const Client agent = joinAsAgent();
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  std::string wide = "[0";
  for (int i = 0; i < 1'000'000; ++i) wide += ",0";
  for (const std::string& payload :
       {deep, wide + "]", std::string("{"), std::string(R"({"id":[]})")}) {
    agent->say("mcp:call", payload);
    EXPECT_THAT(agent->take(), HasSubstr("BAD_MESSAGE"));
    buyer->say("mcp:result", payload);
  }
  EXPECT_EQ(state(), Active);
}

TEST_F(RelayTest, ACallThatCannotBePassedOnStillGetsItsResult) {
  const Client buyer = activeBuyer();
  const Client agent = joinAsAgent();
  const std::string deep = std::string(40, '[') + std::string(40, ']');
  for (const char* value : {R"("cut \ud83d")", "1e999", deep.c_str()}) {
    agent->say("mcp:call", fmt::format(R"({{"params":{{"content":{}}},"id":"7"}})", value));
    EXPECT_THAT(agent->take(), HasSubstr(R"("id":"7","success":false)")) << value;
  }
  EXPECT_THAT(buyer->take(), Not(HasSubstr("mcp:call")));
}

TEST_F(RelayTest, WhatABuyerSendsUnaskedIsStoredWithinBounds) {
  const Client buyer = activeBuyer();
  for (int i = 0; i < 1000; ++i) {
    buyer->say("jailbox:outcome", R"({"metadata":{"operation":"write"}})");
    buyer->say("jailbox:checkpoint",
               fmt::format(R"({{"seq":{},"headHash":"sha256:{:064}"}})", i, 0));
  }
  loop.run();
  EXPECT_THAT(store->counts(job.row.number).writes, AllOf(testing::Ge(10), testing::Le(300)));
  EXPECT_FALSE(store->database().query("SELECT 1 FROM checkpoints LIMIT 1 OFFSET 300").next());
  buyer->say("jailbox:accept");
  EXPECT_THAT(buyer->take(), HasSubstr(R"("seq":999)"));
}

TEST_F(RelayTest, AJobWhoseBuyerNeverCameIsFreeAfterADay) {
  pass(24h);
  EXPECT_FALSE(store->createSession("job", {}, nowMs));
  pass(1ms);
  EXPECT_TRUE(store->createSession("job", {}, nowMs));
  EXPECT_FALSE(joinAsBuyer(job.uid)->admitted());
}

TEST_F(RelayTest, AResultLeavesOnlyOnceItIsStored) {
  const Client buyer = activeBuyer();
  const Client agent = joinAsAgent();
  for (const char* id : {"1", "2", "3"}) agent->say("mcp:call", callOf(id));
  agent->take();
  for (const char* id : {"1", "2", "3"}) buyer->say("mcp:result", resultOf(id));
  const auto stored = [&] {
    Store other(scratch.path() / "relay.db");
    other.takeUpLiveSessions();
    return other.counts(job.row.number).reads;
  };
  EXPECT_EQ(stored(), agent->heard.size());
  loop.run();
  EXPECT_EQ(agent->heard.size(), 3);
  EXPECT_EQ(stored(), 3);
  buyer->say("jailbox:abort");
  EXPECT_EQ(stored(), 3);
}

TEST(WithoutLongStrings, MindsEscapedQuotesAndBackslashes) {
  for (const char* end : {"", "\"", "\\", "\\\"", "\",\"id\":\"x\\"}) {
    const json::array texts = {end, std::string(3000, 'x') + end, end};
    EXPECT_EQ(withoutLongStrings(json::serialize(texts)),
              json::serialize(json::array{end, "", end}));
  }
}

TEST(Parsed, HasRoomForTextOfAnySizeAndEscaping) {
  for (size_t size = 1; size < 12 << 20; size = size * 3 / 2 + 1) {
    const std::string text = "\n" + std::string(size, 'x') + "\n";
    const std::string message = json::serialize(json::object{{"a", text}, {"b", {1, 2}}});
    EXPECT_EQ(textField(Parsed(message).value(), "a").size(), text.size());
  }
}

}  // namespace
}  // namespace netbridge::relay
