#include <gmock/gmock.h>

#include "policy/egress/no_proxy.h"
#include "policy/egress/upstream_proxy.h"
#include "tests/unit/egress/bench.h"

namespace netbridge::broker {
namespace {

using policy::NoProxy;
using policy::TunnelAnswer;
using policy::UpstreamProxy;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(UpstreamProxy, TakesAUrlAsPeopleWriteIt) {
  for (const char* url :
       {"http://proxy.test:3128", "proxy.test:3128", " HTTP://Proxy.Test.:3128/\r\n",
        "http://ann:p@ss/w:rd#@proxy.test:3128"}) {
    EXPECT_EQ(UpstreamProxy::parse(url).text(), "proxy.test:3128") << url;
  }
  EXPECT_EQ(UpstreamProxy::parse("http://[::1]").text(), "[::1]:80");
}

TEST(UpstreamProxy, NamesAFaultAndRepeatsNothing) {
  const std::map<std::string, std::string> faults = {
      {"socks5h://hush@a:1", "SOCKS"},   {"https://hush@a:1", "TLS"},
      {"hush://a:1", "start with http"}, {"http://a/hush.pac", "PAC"},
      {"http://ann:hush", "port"},       {"http://hush@a:0", "port"},
      {"http://hush@", "no host"},       {"http://a hush:1", "no host"},
      {"http://[hush]:1", "no host"},    {"", "no host"},
      {std::string(3000, 'a'), "2048"},
  };
  for (const auto& [url, cause] : faults) {
    const auto parse = [&url = url] { UpstreamProxy::parse(url); };
    EXPECT_THAT(parse, testing::ThrowsMessage<std::invalid_argument>(
                           testing::AllOf(HasSubstr(cause), Not(HasSubstr("hush")))));
  }
}

TEST(UpstreamProxy, SendsThePasswordInBasicForm) {
  const std::map<std::string, std::string> forms = {
      {"Aladdin:open%20sesame", "QWxhZGRpbjpvcGVuIHNlc2FtZQ=="},
      {"a:%0d%0A", "YToNCg=="},
      {"a:%z%", "YToleiU="},
      {"ab", "YWI6"},
  };
  for (const auto& [login, form] : forms) {
    EXPECT_THAT(UpstreamProxy::parse(login + "@a").requestFor("b:1"),
                testing::EndsWith("\r\nProxy-Authorization: Basic " + form + "\r\n\r\n"));
  }
  EXPECT_THAT(UpstreamProxy::parse("a").requestFor("b:1"), Not(HasSubstr("Authorization")));
}

TEST(TunnelAnswer, LeavesTheServersBytesWhereverItIsCut) {
  const std::string_view head = "HTTP/1.1 100 Wait\r\n\r\nHTTP/1.0 200 OK\nVia: x\n\n";
  const std::string all = std::string(head) + "\r\nSSH-2.0";
  for (size_t cut = 1; cut < all.size(); ++cut) {
    TunnelAnswer answer(UpstreamProxy::parse("a"));
    const size_t first = answer.take(all.substr(0, cut));
    EXPECT_EQ(answer.outcome().has_value(), cut >= head.size());
    EXPECT_EQ(first + answer.take(all.substr(cut)), head.size());
    EXPECT_EQ(answer.outcome(), "");
  }
}

TEST(TunnelAnswer, ExplainsAllElse) {
  const std::map<std::string, std::string> causes = {
      {"HTTP/1.1 302 Log in\r\n", "refused it (HTTP 302)"},
      {"HTTP/1.1 503\r\n", "could not reach it"},
      {"HTTP/1.1 2000 OK\r\n\r\n", "does not answer in HTTP"},
      {"HTTP/1.1 200 OK\r\n" + std::string(TunnelAnswer::kMaxSize, 'x'), "does not answer in HTTP"},
      {"", "hung up"},
  };
  for (const auto& [bytes, cause] : causes) {
    TunnelAnswer answer(UpstreamProxy::parse("a"));
    answer.take(bytes);
    EXPECT_THAT(answer.outcome().value_or(""), HasSubstr(cause));
  }
}

TEST(NoProxy, CoversDomainsAddressesAndNetworks) {
  const NoProxy direct(
      "A.test, .b.test;*.c.test d.test:8080,,10.1.2.3/16,::1,<local>,1.*,9.0.0.0/");
  for (const char* host : {"a.test", "x.y.A.test.", "b.test", "x.c.test", "10.1.9.9", "::1"}) {
    EXPECT_TRUE(direct.covers(host, 443)) << host;
  }
  for (const char* host : {"xa.test", "a.test.evil", "d.test", "10.2.0.1", "1.1.1.1", "9.0.0.0"}) {
    EXPECT_FALSE(direct.covers(host, 443)) << host;
  }
  EXPECT_TRUE(direct.covers("d.test", 8080));
  EXPECT_TRUE(NoProxy("x,*").covers("any.test"));
}

struct TunnelBench : Bench {
  explicit TunnelBench(std::string_view mode, const std::vector<std::string>& hosts = {})
      : Bench(mode, hosts) {
    gate.tunnelAllBut(NoProxy("direct.test"));
  }

  /// 0 if there is none.
  Ipv4 addressOf(std::initializer_list<std::string_view> labels) {
    const std::string reply = ask(dnsQuery(labels));
    return numberAt<uint16_t>(reply, 6) == 0 ? 0 : numberAt<uint32_t>(reply, reply.size() - 4);
  }
};

TEST(Tunnelling, KeepsNamesApartThatShareAnAddress) {
  TunnelBench bench("allowlist", {"a.test:443", "b.test:80", "direct.test"});
  bench.addresses = {ip("8.8.8.8")};
  const Ipv4 first = bench.addressOf({"a", "test"});
  const Ipv4 second = bench.addressOf({"b", "test"});
  EXPECT_EQ(bench.addressOf({"a", "test"}), first);
  EXPECT_TRUE(bench.passes(tcpPacket({first, 443})));
  EXPECT_FALSE(bench.passes(tcpPacket({second, 443})));
  EXPECT_FALSE(bench.passes(tcpPacket({second + 1, 80})));
  EXPECT_FALSE(bench.passes(udpPacket({first, 443})));
  EXPECT_FALSE(bench.passes(tcpPacket({ip("8.8.8.8"), 443})));
  EXPECT_TRUE(bench.passes(tcpPacket({bench.addressOf({"direct", "test"}), 443})));
  EXPECT_THAT(bench.tunnels, ElementsAre("a.test:443", ""));
}

TEST(Tunnelling, JudgesEveryAddressOfAListedName) {
  TunnelBench bench("public", {"a.test:443"});
  bench.addresses = {ip("8.8.8.8"), ip("192.168.1.1")};
  const Endpoint alias{bench.addressOf({"a", "test"}), 80};
  EXPECT_FALSE(bench.passes(tcpPacket(alias)));
  bench.addresses = {};
  EXPECT_EQ(bench.addressOf({"a", "test"}), alias.address);
  EXPECT_FALSE(bench.passes(tcpPacket(alias)));
  bench.addresses = {ip("8.8.8.8")};
  bench.addressOf({"a", "test"});
  EXPECT_TRUE(bench.passes(tcpPacket(alias)));
  EXPECT_TRUE(bench.passes(tcpPacket({alias.address, 443})));
  EXPECT_THAT(bench.tunnels, ElementsAre("8.8.8.8:80", "a.test:443"));
}

TEST(Tunnelling, HeedsALateAnswerAndGivesNoAliasInAFlood) {
  TunnelBench bench("public", {"*.test"});
  const Endpoint alias{bench.addressOf({"a", "test"}), 443};
  auto& waiting = bench.waiting.emplace();
  EXPECT_EQ(bench.addressOf({"a", "test"}), alias.address);
  EXPECT_TRUE(bench.passes(tcpPacket(alias)));
  waiting.back()({ns_r_noerror, {ip("127.0.0.1")}});
  EXPECT_TRUE(bench.toGuest.empty());
  EXPECT_FALSE(bench.passes(tcpPacket(alias)));

  EXPECT_EQ(bench.ask(dnsQuery({"b", "test"})), "");
  waiting.back()({.wasTurnedAway = true});
  EXPECT_EQ(parsePacket(bench.toGuest.at(0)).value().payload.at(3) & 15, ns_r_servfail);
}

TEST(Tunnelling, JudgesByItsNameWhatTheHostCannotResolve) {
  TunnelBench bench("public", {"*.localhost", "*.google.internal", "wiki.corp"});
  EXPECT_EQ(bench.addressOf({"a", "localhost"}), 0U);
  EXPECT_EQ(bench.addressOf({"metadata", "google", "internal"}), 0U);
  EXPECT_EQ(bench.addressOf({"0x7f", "1"}), 0U);
  EXPECT_FALSE(bench.passes(tcpPacket({bench.addressOf({"wiki"}), 80})));
  EXPECT_FALSE(bench.passes(tcpPacket({bench.addressOf({"git", "corp"}), 80})));
  EXPECT_TRUE(bench.passes(tcpPacket({bench.addressOf({"wiki", "corp"}), 80})));
  EXPECT_EQ(bench.addressOf({"corp", "test"}), 0U);
}

}  // namespace
}  // namespace netbridge::broker
