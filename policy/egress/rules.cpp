#include "policy/egress/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "policy/egress/ranges.h"
#include "policy/egress/upstream_proxy.h"
#include "policy/text.h"

namespace policy {
namespace {

/// The name by which a rule allows the destination: empty for a rule that gives the address.
std::optional<std::string> findAllowedHost(std::span<const HostRule> rules, const Destination& to) {
  for (const HostRule& rule : rules) {
    if (!rule.coversPort(to.port)) continue;
    if (to.address && rule.covers(*to.address)) return "";
    const auto name = std::find_if(to.names.rbegin(), to.names.rend(),
                                   [&](const std::string& each) { return rule.covers(each); });
    if (name != to.names.rend()) return *name;
  }
  return std::nullopt;
}

std::string allowHostFlag(const Destination& to) {
  const std::string host = to.names.empty() ? to.address.value().text() : to.names.back();
  return "--allow-host " + authorityOf(host, to.port);
}

}  // namespace

NetworkMode parseNetworkMode(std::string_view text) {
  if (text == "public") return NetworkMode::Public;
  if (text == "allowlist") return NetworkMode::Allowlist;
  if (text == "none") return NetworkMode::None;
  throw std::invalid_argument(fmt::format(
      "'{}' is not a network mode: choose public, allowlist or none", escapeForTerminal(text)));
}

EgressRules EgressRules::parse(std::string_view mode, std::span<const std::string> hosts,
                               std::span<const std::string> networks) {
  EgressRules rules{parseNetworkMode(mode)};
  for (const std::string& host : hosts) rules.hosts.push_back(HostRule::parse(host));
  for (const std::string& network : networks) rules.networks.push_back(Cidr::parse(network));
  return rules;
}

EgressVerdict EgressRules::judge(const Destination& destination) const {
  const std::optional<Address>& address = destination.address;
  const std::optional<std::string> chosenAs = findAllowedHost(hosts, destination);
  const std::optional<std::string> listedAs =
      chosenAs ? chosenAs : findAllowedHost(makers, destination);
  std::string name = destination.names.empty() ? "" : destination.names.back();
  if (listedAs && !listedAs->empty()) name = *listedAs;
  const auto refuse = [&](std::string_view refusal, std::string remedy = {}) {
    return EgressVerdict{std::string(refusal), std::move(remedy), name};
  };

  const auto [reach, description] = address ? kindOf(*address) : kindOfName(name);
  if (reach == Reach::Never) return refuse(description);
  if (destination.delivery == Delivery::ToHost) return refuse("the host's own address");
  if (destination.port == 0) return refuse("port 0");

  if (reach == Reach::Private || destination.delivery == Delivery::OnLan) {
    const std::string_view why = reach == Reach::Private ? description : "on the host's LAN";
    const auto contains = [&](const Cidr& each) { return address && each.contains(*address); };
    if (chosenAs || std::ranges::any_of(networks, contains)) return {.name = name};
    if (!name.empty() || !address) return refuse(why, allowHostFlag(destination));
    return refuse(why, "--allow-network " + Cidr::parse(address->text()).text());
  }
  if (mode == NetworkMode::None && !findAllowedHost(granted, destination)) {
    return refuse("the network is off", listedAs
                                            ? "--network allowlist"
                                            : "--network allowlist " + allowHostFlag(destination));
  }
  if (mode == NetworkMode::Public || listedAs) return {.name = name};
  return refuse(lists(name) ? "not an allowed port" : "not an allowed host",
                allowHostFlag(destination));
}

EgressVerdict EgressRules::judgeLookup(std::string_view name) const {
  const std::string asked(name);
  if (!isHostName(name)) return {"not a host name", "", asked};
  if (mode == NetworkMode::Public || lists(name)) return {.name = asked};
  if (mode == NetworkMode::Allowlist)
    return {"not an allowed host", "--allow-host " + asked, asked};
  return {"the network is off", "--network allowlist --allow-host " + asked, asked};
}

bool EgressRules::lists(std::string_view name, std::optional<uint16_t> port) const {
  const auto covers = [&](const HostRule& rule) {
    return rule.covers(name) && (!port || rule.coversPort(*port));
  };
  return std::ranges::any_of(hosts, covers) || std::ranges::any_of(makers, covers);
}

void EgressRules::addMakers(std::string_view host) {
  makers.push_back(HostRule::parse(host));
}

void EgressRules::addProxied(std::string_view host) {
  const HostRule& rule = proxied.emplace_back(HostRule::parse(host));
  if (std::ranges::count(makers, rule.text(), &HostRule::text) == 0) hosts.push_back(rule);
}

void EgressRules::grant(std::string_view host) {
  hosts.push_back(granted.emplace_back(HostRule::parse(host)));
}

bool EgressRules::isProxied(const Destination& destination) const {
  return findAllowedHost(proxied, destination).has_value();
}

}  // namespace policy
