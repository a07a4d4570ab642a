#include <arpa/inet.h>
#include <fmt/core.h>

#include "netbridge/relay/net/proxies.h"
#include "netbridge/relay/packets.h"
#include "netbridge/relay/store/sqlite_store.h"
#include "tests/unit/relay/harness.h"

namespace netbridge::relay {
namespace {

using namespace std::chrono_literals;

class AccessTest : public RelayTest {
 protected:
  void fail(int times, const std::string& address = "192.0.2.1") {
    for (int i = 0; i < times; ++i) {
      EXPECT_EQ(joinAsBuyer(randomToken(), address)->refusal, "Authentication failed");
    }
  }

  bool getsIn(const std::string& address = "192.0.2.1") {
    return authenticate(address, job.agentToken);
  }
};

ON_PAIRS(AccessTest, Pair::Sqlite, Pair::PostgresAndRedis);

TEST_P(AccessTest, FiveFailuresLockAnAddressForFifteenMinutes) {
  fail(5);
  EXPECT_EQ(joinAsBuyer(job.uid)->refusal, "Authentication failed");
  EXPECT_TRUE(getsIn("192.0.2.2"));
  restart();
  pass(15min - 1ms);
  fail(1);
  EXPECT_FALSE(getsIn());
  pass(1ms);
  EXPECT_TRUE(getsIn());
}

TEST_P(AccessTest, ASuccessOrTimeResetsTheCount) {
  fail(4);
  EXPECT_TRUE(getsIn());
  fail(4);
  pass(15min);
  fail(4);
  EXPECT_TRUE(getsIn());
}

TEST_P(AccessTest, AWrongBearerCountsAndAMissingOneDoesNot) {
  for (int i = 0; i < 9; ++i) EXPECT_FALSE(authenticate("192.0.2.1", ""));
  EXPECT_TRUE(getsIn());
  for (int i = 0; i < 5; ++i) EXPECT_FALSE(authenticate("192.0.2.2", randomToken()));
  EXPECT_FALSE(getsIn("192.0.2.2"));
}

TEST_P(AccessTest, OneWrongCredentialCountsOnceHoweverOftenItComes) {
  const auto repeat = [&](const char* address, std::string_view credentials) {
    for (int round = 0; round < 20; ++round) {
      for (const char it : credentials) EXPECT_FALSE(authenticate(address, std::string(64, it)));
    }
  };
  repeat("192.0.2.1", "abcd");
  restart();
  repeat("192.0.2.1", "abcd");
  repeat("192.0.2.2", "abcde");
  EXPECT_TRUE(getsIn("192.0.2.1"));
  EXPECT_FALSE(getsIn("192.0.2.2"));
}

TEST_P(AccessTest, ALockSparesThoseWhoGotInFromThereAndTheyDoNotLiftIt) {
  const NewSession other = store->createSession("other", {}, nowMs).value();
  EXPECT_TRUE(authenticate("192.0.2.2", other.agentToken));
  EXPECT_TRUE(getsIn());
  activeBuyer()->vanish();
  fail(5);
  restart();
  EXPECT_TRUE(getsIn());
  EXPECT_TRUE(joinAsAgent()->admitted());
  EXPECT_TRUE(joinAsBuyer(job.uid)->admitted());
  EXPECT_FALSE(authenticate("192.0.2.1", other.agentToken));
}

TEST_P(AccessTest, APartyIsRememberedAtItsLastSixtyFourAddresses) {
  for (int host = 0; host <= 64; ++host) EXPECT_TRUE(getsIn(fmt::format("198.51.100.{}", host)));
  for (const char* address : {"198.51.100.0", "198.51.100.1"}) fail(5, address);
  EXPECT_FALSE(getsIn("198.51.100.0"));
  EXPECT_TRUE(getsIn("198.51.100.1"));
}

TEST_P(AccessTest, OnlyTheBuyersWhoseSessionsUseAnAddressHearOfItsLock) {
  const Client buyer = activeBuyer();
  EXPECT_TRUE(getsIn("192.0.2.2"));
  buyer->take();
  fail(5, "192.0.2.3");
  fail(9, "192.0.2.2");
  EXPECT_EQ(buyer->take(), R"(["jailbox:lockout",{"address":"192.0.2.2","minutes":15}])");
}

TEST_P(AccessTest, OneIpv6NetworkIsOneAddress) {
  for (int host = 1; host <= 5; ++host) fail(1, fmt::format("2001:db8::{}", host));
  EXPECT_FALSE(getsIn("2001:db8::99"));
  EXPECT_TRUE(getsIn("2001:db8:0:1::1"));
}

TEST_P(AccessTest, TenReplaysOfAUidLockItForThirtyMinutes) {
  const auto replay = [&](const Client& buyer, int times) {
    for (int i = 0; i < times; ++i) {
      const Client thief = joinAsBuyer(job.uid, fmt::format("198.51.100.{}", i));
      buyer->answerProbe(true);
      EXPECT_EQ(thief->refusal, "Authentication failed");
    }
    EXPECT_TRUE(buyer->open);
    buyer->vanish();
  };
  replay(activeBuyer(), 9);
  replay(activeBuyer(), 10);
  pass(30min - 1ms);
  EXPECT_FALSE(joinAsBuyer(job.uid, "192.0.2.2")->admitted());
  const Client owner = joinAsBuyer(job.uid);
  ASSERT_TRUE(owner->admitted());
  owner->vanish();
  pass(1ms);
  EXPECT_TRUE(joinAsBuyer(job.uid, "192.0.2.2")->admitted());
}

TEST_P(AccessTest, ABuyerReplacesItsOwnDeadConnection) {
  const Client old = activeBuyer();
  const Client again = joinAsBuyer(job.uid);
  EXPECT_FALSE(again->admitted());
  old->answerProbe(false);
  EXPECT_TRUE(again->admitted());
  EXPECT_FALSE(old->open);
}

TEST_P(AccessTest, TheLockoutTableIsBoundedAndKeepsItsLocks) {
  Lockouts lockouts(store->database(), 50);
  for (int i = 0; i < 5; ++i) lockouts.noteFailure({"192.0.2.1", randomToken(), nowMs});
  for (int i = 0; i < 200; ++i) lockouts.noteFailure({fmt::format("a{}", i), "", nowMs + i});
  Rows rows = store->database().query("SELECT count(*) FROM failures"_sql);
  ASSERT_TRUE(rows.next());
  EXPECT_LE(rows.integer(0), 50);
  EXPECT_FALSE(store->database().query("SELECT 1 FROM marks LIMIT 1 OFFSET 54"_sql).next());
  EXPECT_TRUE(lockouts.bars({"192.0.2.1", "", nowMs}, {1, "agent"}));
}

TEST_P(AccessTest, OfTwoWhoRaceWithOneTokenOneGetsIn) {
  for (const Role role : {Role::Connect, Role::Reconnect}) {
    const std::string token = issue(role);
    const json::object auth = {{"type", role == Role::Connect ? "agent" : "buyer"},
                               {"token", token},
                               {"reconnectToken", token}};
    std::vector<Client> rivals;
    inOneBurst([&] { rivals = {join(auth), join(auth)}; });
    if (rivals[1]->admitted()) std::swap(rivals[0], rivals[1]);
    ASSERT_TRUE(rivals[0]->admitted());
    if (rivals[0]->onProbed) rivals[0]->answerProbe(true);
    EXPECT_EQ(rivals[1]->refusal, "Authentication failed");
  }
}

TEST_P(AccessTest, AConnectTokenLastsAMinute) {
  const json::object first = {{"type", "agent"}, {"token", issue(Role::Connect)}};
  const json::object second = {{"type", "agent"}, {"token", issue(Role::Connect)}};
  pass(60s - 1ms);
  EXPECT_TRUE(join(first)->admitted());
  pass(1ms);
  EXPECT_EQ(join(second)->refusal, "Authentication failed");
}

TEST_P(AccessTest, ASpentTokenRejoinsForFiveMinutesAfterItsConnectionLeft) {
  const json::object auth = {{"type", "agent"}, {"token", issue(Role::Connect)}};
  Client agent = join(auth);
  pass(1h);
  agent->vanish();
  pass(5min - 1ms);
  ASSERT_TRUE(join(auth)->admitted());
  pass(1h);
  restart();
  ASSERT_TRUE((agent = join(auth))->admitted());
  agent->vanish();
  pass(5min);
  EXPECT_EQ(join(auth)->refusal, "Authentication failed");
}

TEST_P(AccessTest, ASpentTokenPushesOutNoAgentThatAnswers) {
  const json::object auth = {{"type", "agent"}, {"token", issue(Role::Connect)}};
  const auto rejoins = [&](const Client& holder, bool alive) {
    const Client again = join(auth);
    holder->answerProbe(alive);
    EXPECT_EQ(holder->open, alive);
    return again;
  };
  const Client first = join(auth);
  EXPECT_EQ(rejoins(first, true)->refusal, "Authentication failed");
  const Client second = rejoins(first, false);
  ASSERT_TRUE(second->admitted());
  second->vanish();
  const Client other = joinAsAgent();
  EXPECT_EQ(rejoins(other, true)->refusal, "Authentication failed");
  other->vanish();
  activeBuyer()->say("jailbox:abort");
  store->createSession("job", {}, nowMs);
  EXPECT_EQ(join(auth)->refusal, "Authentication failed");
}

TEST_P(AccessTest, AgentsThatComeBackToATakenPlaceAreNotGuessing) {
  std::vector<json::object> auths;
  for (int i = 0; i < 5; ++i) {
    auths.push_back({{"type", "agent"}, {"token", issue(Role::Connect)}});
    join(auths.back())->vanish();
  }
  const Client holder = joinAsAgent();
  for (const json::object& auth : auths) {
    const Client late = join(auth);
    holder->answerProbe(true);
    EXPECT_EQ(late->refusal, "Authentication failed");
  }
  EXPECT_TRUE(joinAsBuyer(job.uid)->admitted());
}

TEST_P(AccessTest, ANinthAgentTakesThePlaceOfTheFirstForGood) {
  const json::object auth = {{"type", "agent"}, {"token", issue(Role::Connect)}};
  std::vector<Client> agents = {join(auth)};
  while (agents.size() < 8) agents.push_back(joinAsAgent());
  EXPECT_TRUE(agents[0]->open);
  EXPECT_TRUE(joinAsAgent()->admitted());
  EXPECT_FALSE(agents[0]->open);
  EXPECT_TRUE(agents[1]->open);
  EXPECT_EQ(join(auth)->refusal, "Authentication failed");
}

TEST_P(AccessTest, AReconnectTokenIsSingleUse) {
  const json::object auth = {{"type", "buyer"}, {"reconnectToken", issue(Role::Reconnect)}};
  const Client buyer = join(auth);
  ASSERT_TRUE(buyer->admitted());
  buyer->vanish();
  EXPECT_FALSE(join(auth)->admitted());
}

TEST_P(AccessTest, AReconnectTokenIsExchangedForOneThatLastsUntilTheNext) {
  const auto exchange = [&] {
    const Client buyer = join({{"type", "buyer"}, {"reconnectToken", issue(Role::Reconnect)}});
    buyer->vanish();
    const Parsed packet(buyer->heard.back());
    return json::object{{"type", "buyer"},
                        {"reconnectToken", textField(Event::in(packet).payload, "token")}};
  };
  const json::object first = exchange();
  EXPECT_FALSE(join({{"type", "agent"}, {"token", first.at("reconnectToken")}})->admitted());
  for (int drop = 0; drop < 2; ++drop) {
    pass(1h);
    restart();
    const Client buyer = join(first);
    ASSERT_TRUE(buyer->admitted());
    const Client second = join(first);
    buyer->answerProbe(true);
    EXPECT_FALSE(second->admitted());
    buyer->vanish();
  }
  const json::object next = exchange();
  EXPECT_FALSE(join(first)->admitted());
  EXPECT_TRUE(join(next)->admitted());
}

TEST_P(AccessTest, AReconnectTokenLastsFiveMinutes) {
  const std::string tokens[] = {issue(Role::Reconnect), issue(Role::Reconnect)};
  pass(5min - 1ms);
  const Client buyer = join({{"type", "buyer"}, {"reconnectToken", tokens[0]}});
  ASSERT_TRUE(buyer->admitted());
  buyer->vanish();
  pass(1ms);
  EXPECT_FALSE(join({{"type", "buyer"}, {"reconnectToken", tokens[1]}})->admitted());
}

TEST_P(AccessTest, ACredentialIsGoodForItsOwnRoleAndJobOnly) {
  EXPECT_FALSE(joinAsBuyer(job.agentToken)->admitted());
  EXPECT_FALSE(join({{"type", "buyer"}, {"reconnectToken", issue(Role::Connect)}})->admitted());
  EXPECT_TRUE(authenticate("192.0.2.1", job.agentToken, "job"));
  EXPECT_FALSE(join({{"type", "agent"}, {"token", job.uid}})->admitted());
  EXPECT_FALSE(authenticate("192.0.2.1", job.uid));
  EXPECT_FALSE(authenticate("192.0.2.1", job.agentToken, "other"));
}

TEST_P(AccessTest, CredentialsDieWithTheirSession) {
  const std::string unused = issue(Role::Connect);
  EXPECT_FALSE(store->createSession("job", {}, nowMs));
  activeBuyer()->say("jailbox:abort");
  const NewSession next = store->createSession("job", {}, nowMs).value();
  EXPECT_FALSE(joinAsBuyer(job.uid)->admitted());
  EXPECT_FALSE(join({{"type", "agent"}, {"token", unused}})->admitted());
  EXPECT_FALSE(getsIn());
  EXPECT_TRUE(authenticate("192.0.2.1", next.agentToken));
}

TEST(Sqlite, ARelayOfFormatOneCanGoOnWritingToAnUpgradedDatabase) {
  EXPECT_NO_THROW(Sqlite(":memory:").script(R"(
    INSERT INTO failures VALUES ('192.0.2.1', 1, 0, 1);
    INSERT INTO credentials VALUES ('hash', 'agent', 1, 0);
    INSERT INTO calls VALUES (NULL, 1, 1, 'read', 'a', '', 0, 0, '');
    INSERT INTO session_keys VALUES (1, 'key');
    INSERT INTO checkpoints VALUES (1, 1, 'hash', 0, 0, 0, 0);
    INSERT INTO sessions (id, job, state, supervised, may_read, may_write, created, updated,
      calls_after) VALUES ('id', 'other', 'pending', 1, 1, 0, 1, 1, 0);
  )"));
}

TEST(Sqlite, ADatabaseOfALaterFormatIsRefused) {
  const support::Scratch scratch;
  Sqlite(scratch.path() / "relay.db").script("PRAGMA user_version = 3");
  EXPECT_THAT([&] { SqliteStore(scratch.path() / "relay.db"); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("later")));
}

TEST(Proxies, KnowAnIpv4AddressInBothSpellings) {
  const auto clientBehind = [](const std::string& range, const std::string& hops) {
    const Request request{.headers = {{"x-forwarded-for", hops}}};
    return Proxies({range}).client(Address::parse("10.0.0.1").value(), request).text();
  };
  EXPECT_EQ(clientBehind("10.0.0.0/8", "::FFFF:c000:201, ::ffff:10.0.0.2"), "192.0.2.1");
  EXPECT_EQ(clientBehind("::ffff:10.0.0.1", "192.0.2.1"), "192.0.2.1");
  EXPECT_EQ(clientBehind("10.0.0.1", "[2001:db8::1]:80"), "2001:db8::1");
  EXPECT_EQ(clientBehind("10.0.0.2", "192.0.2.1"), "10.0.0.1");

  sockaddr_storage peer{.ss_family = AF_INET6};
  inet_pton(AF_INET6, "::ffff:127.0.0.1", &reinterpret_cast<sockaddr_in6&>(peer).sin6_addr);
  EXPECT_EQ(addressOf(peer).text(), "127.0.0.1");
  EXPECT_TRUE(isLocalhost(addressOf(peer)));
}

TEST(Proxies, TakeOnlyAHostAndAPortForTheBaseUrl) {
  using namespace std::string_literals;
  const auto baseUrl = [](const std::string& host) {
    return Proxies({}).baseUrl(Address::parse("::1").value(), true, {.headers = {{"host", host}}});
  };
  EXPECT_EQ(baseUrl("[::1]:8443"), "https://[::1]:8443");
  EXPECT_EQ(baseUrl("[::1\0/x]"s), "");
}

}  // namespace
}  // namespace netbridge::relay
