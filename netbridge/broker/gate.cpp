#include "netbridge/broker/gate.h"

#include <fmt/format.h>

#include <algorithm>

#include "policy/egress/ranges.h"
#include "policy/egress/upstream_proxy.h"

namespace netbridge::broker {
namespace {

constexpr size_t kMaxNamesOfAddress = 16;

const char* protocolName(uint8_t protocol) {
  if (protocol == IPPROTO_TCP) return "tcp";
  if (protocol == IPPROTO_UDP) return "udp";
  return protocol == IPPROTO_ICMP ? "icmp" : "ip";
}

std::string textOf(Ipv4 address) {
  return policy::Address::v4(address).text();
}

std::string flagToList(const std::string& name, uint16_t port) {
  return "--allow-host " + policy::authorityOf(name, port);
}

}  // namespace

bool Gate::admits(const Packet& packet) {
  // A socket is made only for a first segment or a datagram. Each of those is judged anew, since
  // the host may have gained the address.
  const bool isTcp = packet.protocol == IPPROTO_TCP;
  const bool continues = isTcp && !packet.opens();
  if (continues && (packet.tcp.flags & TH_SYN) != 0) return false;
  if (continues && connected_.find(packet.destination) != nullptr) return true;

  Ruling ruling = judge(packet.protocol, packet.destination);
  if (ruling.verdict.allowed() && !isTcp && !wayTo(packet.destination).tunnel.empty()) {
    ruling.verdict.refusal = "the upstream proxy carries no UDP; list the host in no_proxy";
  }
  const bool allowed = ruling.verdict.allowed();
  if (allowed && isTcp) connected_[packet.destination] = {};
  // An error about a packet of ours is no attempt, and nor is a stray segment.
  if (continues || (packet.protocol == IPPROTO_ICMP && refusalOf(packet).empty())) return allowed;
  report(packet, std::move(ruling));
  return allowed;
}

bool Gate::admits(const Query& query) {
  const policy::EgressVerdict verdict = rules_.judgeLookup(query.name);
  const Attempt attempt{"dns", query.name, "", 0, verdict.refusal, verdict.remedy};
  // One lookup asks for both kinds of address, and should count once.
  if (query.type != ns_t_aaaa || !reports_.knows(attempt)) reports_.note(attempt);
  return verdict.allowed();
}

Way Gate::wayTo(const Endpoint& destination) {
  const uint16_t port = destination.port;
  if (const Aliases::Host* host = aliases_.find(destination.address)) {
    const bool goesByName = host->addresses.empty() || rules_.lists(host->name, port);
    return {policy::authorityOf(goesByName ? host->name : textOf(host->addresses.front()), port),
            rules_.isProxied({.port = port, .names = {&host->name, 1}})};
  }
  const std::span<const std::string> names = namesOf(destination.address);
  Way way{.isProxied = rules_.isProxied(
              {.address = policy::Address::v4(destination.address), .port = port, .names = names})};
  if (!direct_) return way;
  const auto isDirect = [&](const std::string& host) { return direct_->covers(host, port); };
  const std::string address = textOf(destination.address);
  if (!isDirect(address) && std::ranges::none_of(names, isDirect)) {
    way.tunnel = policy::authorityOf(address, port);
  }
  return way;
}

void Gate::noteFailure(const Packet& packet, Failure failure) {
  Ruling ruling = judge(packet.protocol, packet.destination);
  ruling.verdict = {.refusal = std::move(failure.cause), .name = ruling.verdict.name};
  // No second try by name is made unasked, as an agent can pick an address that is refused.
  const std::string& name = ruling.verdict.name;
  const uint16_t port = packet.destination.port;
  if (failure.refusal != 0 && !name.empty() && !ruling.address.empty() &&
      !rules_.lists(name, port)) {
    ruling.verdict.refusal = fmt::format(
        "the upstream proxy refused its address (HTTP {}), and hears only names that you allow",
        failure.refusal);
    ruling.verdict.remedy = flagToList(name, port);
  }
  report(packet, std::move(ruling));
}

bool Gate::mayGoByName(const std::string& name) const {
  return isBehindProxy(name) && rules_.lists(name);
}

bool Gate::isBehindProxy(const std::string& name) const {
  return direct_ && !direct_->covers(name) &&
         policy::kindOfName(name).reach != policy::Reach::Never;
}

bool Gate::isUnresolved(const std::string& name) {
  const std::optional<Ipv4> alias = aliases_.of(name);
  return alias && aliases_.find(*alias)->addresses.empty();
}

std::vector<Ipv4> Gate::learn(const std::string& name, std::span<const Ipv4> addresses) {
  // A name for the loopback, say, must go on leading to the sandbox's own.
  const auto needsNoAlias = [this](Ipv4 address) {
    return policy::kindOf(policy::Address::v4(address)).reach == policy::Reach::Never ||
           direct_->covers(textOf(address));
  };
  if (mayGoByName(name) && std::ranges::none_of(addresses, needsNoAlias)) {
    return {aliases_.assign(name, addresses)};
  }
  if (addresses.empty() && isBehindProxy(name)) {
    reports_.note({"dns", name, "", 0,
                   "this machine cannot resolve it, and the upstream proxy hears only names that "
                   "you allow",
                   "--allow-host " + name});
  }
  // An alias that was given out before must be judged by these too.
  if (aliases_.of(name)) aliases_.assign(name, addresses);
  for (const Ipv4 address : addresses) addName(address, name);
  return {addresses.begin(), addresses.end()};
}

Gate::Ruling Gate::judge(uint8_t protocol, const Endpoint& destination) {
  if (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP) {
    return {{"only TCP and UDP are carried"}, textOf(destination.address)};
  }
  if (const Aliases::Host* host = aliases_.find(destination.address)) {
    return judgeAlias(*host, destination.port);
  }
  return judgeAddress(destination, namesOf(destination.address));
}

// The upstream proxy may pick any of the name's addresses, so each must be allowed.
Gate::Ruling Gate::judgeAlias(const Aliases::Host& host, uint16_t port) {
  const std::span names(&host.name, 1);
  Ruling ruling;
  if (host.addresses.empty()) {
    ruling.verdict = rules_.judge({.port = port, .names = names});
    if (ruling.verdict.allowed() && !rules_.lists(host.name, port)) {
      ruling.verdict.refusal = "only the upstream proxy could tell where this name leads";
      ruling.verdict.remedy = flagToList(host.name, port);
    }
  }
  for (const Ipv4 address : host.addresses) {
    ruling = judgeAddress({address, port}, names);
    if (!ruling.verdict.allowed()) break;
  }
  return ruling;
}

Gate::Ruling Gate::judgeAddress(const Endpoint& destination, std::span<const std::string> names) {
  const policy::Address address = policy::Address::v4(destination.address);
  return {rules_.judge({address, destination.port, route_(destination.address), names}),
          address.text()};
}

void Gate::report(const Packet& packet, Ruling ruling) {
  reports_.note({protocolName(packet.protocol), std::move(ruling.verdict.name),
                 std::move(ruling.address), packet.destination.port,
                 std::move(ruling.verdict.refusal), std::move(ruling.verdict.remedy)});
}

std::span<const std::string> Gate::namesOf(Ipv4 address) {
  const std::vector<std::string>* names = names_.find(address);
  return names == nullptr ? std::span<const std::string>() : *names;
}

void Gate::addName(Ipv4 address, const std::string& name) {
  const auto unlisted = [this](const std::string& each) { return !rules_.lists(each); };
  std::vector<std::string>& names = names_[address];
  std::erase(names, name);
  if (names.size() == kMaxNamesOfAddress) {
    const auto spare = std::ranges::find_if(names, unlisted);
    names.erase(spare == names.end() ? names.begin() : spare);
  }
  names.push_back(name);
}

}  // namespace netbridge::broker
