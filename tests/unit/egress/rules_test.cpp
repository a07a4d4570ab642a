#include "policy/egress/rules.h"

#include <gmock/gmock.h>

#include <sstream>

namespace policy {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Words = std::vector<std::string>;

const Words kNever = {"127.0.0.1",
                      "127.255.255.254",
                      "0.0.0.0",
                      "0.1.2.3",
                      "169.254.169.254",
                      "169.254.0.1",
                      "100.100.100.200",
                      "168.63.129.16",
                      "192.0.0.192",
                      "224.0.0.251",
                      "239.255.255.250",
                      "255.255.255.255",
                      "10.0.2.2",
                      "10.0.2.3",
                      "10.0.2.255",
                      "::",
                      "::1",
                      "::8.8.8.8",
                      "::ffff:8.8.8.8",
                      "::ffff:127.0.0.1",
                      "::ffff:0:8.8.8.8",
                      "64:ff9b::8.8.8.8",
                      "64:ff9b:1::1",
                      "2002:7f00:1::",
                      "2001:0:1::1",
                      "2001:2::1",
                      "2600::5efe:10.0.0.1",
                      "2600::200:5efe:8.8.8.8",
                      "fe80::1",
                      "fec0::1",
                      "ff02::1",
                      "fd00:ec2::254",
                      "fd20:ce::254",
                      "100::1",
                      "5f00::1"};
const Words kPrivateOnes = {"10.0.0.0",       "10.0.3.0",     "10.255.255.255", "172.16.0.0",
                            "172.31.255.255", "192.168.1.1",  "100.64.0.0",     "100.127.255.255",
                            "192.0.0.1",      "192.0.2.1",    "192.88.99.1",    "198.18.0.0",
                            "198.19.255.255", "198.51.100.1", "203.0.113.1",    "240.0.0.1",
                            "fc00::1",        "fdff::1",      "2001:db8::1",    "3fff::1"};
const Words kPublicOnes = {"1.0.0.0",         "9.255.255.255",   "11.0.0.0",    "100.63.255.255",
                           "100.128.0.0",     "126.255.255.255", "128.0.0.0",   "169.253.255.255",
                           "172.15.255.255",  "172.32.0.0",      "192.169.0.0", "198.20.0.0",
                           "223.255.255.255", "2001:200::1",     "2606:4700::1"};

EgressRules rulesOf(std::string_view mode, const Words& hosts = {}, const Words& networks = {}) {
  return EgressRules::parse(mode, hosts, networks);
}

EgressVerdict verdictOn(const EgressRules& rules, std::string_view address, uint16_t port = 443,
                        const Words& names = {}) {
  return rules.judge({Address::parse(address).value(), port, Delivery::Beyond, names});
}

TEST(EgressTable, NoFlagOpensWhatIsNever) {
  for (const std::string& address : kNever) {
    const EgressRules rules =
        rulesOf("public", {"a.test", address}, {"0.0.0.0/0", "::/0", address});
    const EgressVerdict verdict = verdictOn(rules, address, 443, {"a.test"});
    EXPECT_FALSE(verdict.allowed()) << address;
    EXPECT_EQ(verdict.remedy, "") << address;
    EXPECT_TRUE(verdictOn(rules, "10.1.1.1").allowed());
  }
}

TEST(EgressTable, NorTheHostsOwnAddress) {
  const EgressRules rules = rulesOf("public", {"8.8.8.8"}, {"0.0.0.0/0"});
  for (const char* text : {"8.8.8.8", "192.168.1.1"}) {
    EXPECT_TRUE(rules.judge({*Address::parse(text), 80}).allowed());
    EXPECT_EQ(rules.judge({*Address::parse(text), 80, Delivery::ToHost}).refusal,
              "the host's own address");
  }
}

TEST(EgressTable, APrivateAddressNeedsAnAllowanceInEveryMode) {
  for (const char* mode : {"public", "allowlist", "none"}) {
    for (const std::string& address : kPrivateOnes) {
      SCOPED_TRACE(address + " " + mode);
      EXPECT_FALSE(verdictOn(rulesOf(mode, {"a.test"}), address, 443, {"b.test"}).allowed());
      EXPECT_TRUE(verdictOn(rulesOf(mode, {"a.test"}), address, 443, {"a.test"}).allowed());
      EXPECT_TRUE(verdictOn(rulesOf(mode, {address}), address).allowed());
      EXPECT_TRUE(verdictOn(rulesOf(mode, {}, {address}), address).allowed());
    }
  }
}

TEST(EgressTable, APublicAddressFollowsTheMode) {
  for (const std::string& address : kPublicOnes) {
    SCOPED_TRACE(address);
    EXPECT_TRUE(verdictOn(rulesOf("public"), address).allowed());
    EXPECT_FALSE(verdictOn(rulesOf("allowlist", {"a.test"}, {address}), address).allowed());
    EXPECT_TRUE(verdictOn(rulesOf("allowlist", {"a.test"}), address, 443, {"a.test"}).allowed());
    EXPECT_FALSE(verdictOn(rulesOf("none", {"a.test"}), address, 443, {"a.test"}).allowed());
  }
}

TEST(EgressTable, APortBelongsToItsName) {
  const EgressRules rules = rulesOf("allowlist", {"a.test:443", "b.test:22"});
  EXPECT_EQ(verdictOn(rules, "8.8.8.8", 443, {"a.test", "c.test"}).name, "a.test");
  EXPECT_TRUE(verdictOn(rules, "8.8.8.8", 443, {"a.test", "c.test"}).allowed());
  EXPECT_EQ(verdictOn(rules, "8.8.8.8", 22, {"a.test"}).refusal, "not an allowed port");
}

TEST(EgressTable, EachRemedyWorks) {
  for (const char* mode : {"public", "allowlist", "none"}) {
    for (const char* address : {"8.8.8.8", "10.1.1.1", "2606:4700::1", "fd00::1"}) {
      for (const Words& names : {Words{}, Words{"a.test"}}) {
        EgressRules rules = rulesOf(mode);
        std::istringstream flags(verdictOn(rules, address, 443, names).remedy);
        for (std::string flag, value; flags >> flag >> value;) {
          if (flag == "--network") rules.mode = parseNetworkMode(value);
          if (flag == "--allow-host") rules.hosts.push_back(HostRule::parse(value));
          if (flag == "--allow-network") rules.networks.push_back(Cidr::parse(value));
        }
        EXPECT_TRUE(verdictOn(rules, address, 443, names).allowed()) << mode << " " << address;
      }
    }
  }
}

TEST(EgressTable, OnlyListedNamesAreResolvedUnlessPublic) {
  EXPECT_TRUE(rulesOf("public").judgeLookup("b.test").allowed());
  for (const char* mode : {"allowlist", "none"}) {
    const EgressRules rules = rulesOf(mode, {"A.Test.:443", "*.wild.test", "8.8.8.8"});
    for (const char* name : {"a.test", "x.wild.test", "x.y.wild.test"}) {
      EXPECT_TRUE(rules.judgeLookup(name).allowed()) << name;
    }
    for (const char* name : {"b.test", "x.a.test", "xa.test", "a.test.x", "wild.test", "xwild.test",
                             ".wild.test", "?.wild.test", ""}) {
      EXPECT_FALSE(rules.judgeLookup(name).allowed()) << name;
    }
  }
}

TEST(EgressFlags, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(HostRule::parse(" API.Example.com.:443\r").text(), "api.example.com:443");
  EXPECT_EQ(HostRule::parse("*.Example.com").text(), "*.example.com");
  EXPECT_EQ(HostRule::parse("10.1.1.1:22").text(), "10.1.1.1:22");
  EXPECT_EQ(HostRule::parse("[FD00::1]:22").text(), "[fd00::1]:22");
  EXPECT_EQ(HostRule::parse("fd00::22").text(), "fd00::22");
  EXPECT_EQ(Cidr::parse(" 10.1.1.1 ").text(), "10.1.1.1/32");
  EXPECT_EQ(Cidr::parse("FD00::/8").text(), "fd00::/8");
}

TEST(EgressFlags, ANetworkHasExactEdges) {
  const Cidr network = Cidr::parse("10.1.2.0/23");
  for (const char* in : {"10.1.2.0", "10.1.3.255"})
    EXPECT_TRUE(network.contains(*Address::parse(in)));
  for (const char* out : {"10.1.1.255", "10.1.4.0", "a01:200::", "::ffff:10.1.2.1"}) {
    EXPECT_FALSE(network.contains(*Address::parse(out))) << out;
  }
}

TEST(EgressFlags, ABadOneNamesItsCause) {
  using Case = std::pair<std::string, const char*>;
  for (const Case& bad : std::vector<Case>{{"", "one name"},
                                           {"a..test", "one name"},
                                           {"a.test,b.test", "one name"},
                                           {std::string(64, 'a'), "one name"},
                                           {"a\x1b", "a\\x1b"},
                                           {"https://a.test", "URL"},
                                           {"10.0.0.0/8", "--allow-network"},
                                           {"a.test:", "port"},
                                           {"a.test:0", "port"},
                                           {"a.test:65536", "port"},
                                           {"a.test:https", "port"},
                                           {"*", "--network public"},
                                           {"a*.test", "first label"},
                                           {"bücher.test", "xn--"},
                                           {"127.1", "four numbers"},
                                           {"010.0.0.1", "four numbers"}}) {
    EXPECT_THAT([&] { HostRule::parse(bad.first); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(bad.second)));
  }
  for (const Case& bad : std::vector<Case>{{"", "192.168.1.0/24"},
                                           {"10/8", "192.168.1.0/24"},
                                           {"10.0.0.0/", "0 to 32"},
                                           {"10.0.0.0/33", "0 to 32"},
                                           {"10.0.0.0/-1", "0 to 32"},
                                           {"10.0.0.0/255.0.0.0", "0 to 32"},
                                           {"::/129", "0 to 128"},
                                           {"10.0.0.5/8", "10.0.0.0/8 for the whole"}}) {
    EXPECT_THAT([&] { Cidr::parse(bad.first); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(bad.second)));
  }
  EXPECT_THAT([] { parseNetworkMode("open"); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("allowlist")));
}

}  // namespace
}  // namespace policy
