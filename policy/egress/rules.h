#pragma once

// Where the sandbox of `jailbox run` may connect, and which names it may look up.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/egress/address.h"
#include "policy/egress/host_rule.h"

namespace policy {

enum class NetworkMode { Public, Allowlist, None };

/// Throws std::invalid_argument, naming the modes.
NetworkMode parseNetworkMode(std::string_view text);

/// Where the host's kernel would deliver a packet.
enum class Delivery { ToHost, OnLan, Beyond };

struct Destination {
  /// Absent for a name that only the upstream proxy can resolve.
  std::optional<Address> address;
  uint16_t port = 0;
  Delivery delivery = Delivery::Beyond;
  /// The names that the broker itself resolved to the address, the latest last.
  std::span<const std::string> names;
};

struct EgressVerdict {
  /// Empty if it is allowed.
  std::string refusal;
  /// The flags that would allow it, if any would.
  std::string remedy;
  /// The name that led there, if one did.
  std::string name;

  bool allowed() const { return refusal.empty(); }
};

struct EgressRules {
  /// From the values of `--network`, `--allow-host` and `--allow-network`. Throws as their parsers.
  static EgressRules parse(std::string_view mode, std::span<const std::string> hosts,
                           std::span<const std::string> networks);

  EgressVerdict judge(const Destination& destination) const;

  /// Whether a name server may be asked for `name`, which is in lower case with no dot at its end.
  EgressVerdict judgeLookup(std::string_view name) const;

  /// Whether an allowed host covers the name, on that port or else on any.
  bool lists(std::string_view name, std::optional<uint16_t> port = std::nullopt) const;

  /// Opens a host that Jailbox knows by itself, such as a model's maker. The buyer has not said
  /// that it is on the LAN, so its DNS cannot lead there. Call it before addProxied().
  void addMakers(std::string_view host);
  /// Opens a credential's host as `--allow-host` does, by way of the proxy.
  void addProxied(std::string_view host);
  bool isProxied(const Destination& destination) const;
  /// `jailbox allow`: as `--allow-host`, but it holds even where the network is off.
  void grant(std::string_view host);

  NetworkMode mode = NetworkMode::None;
  std::vector<HostRule> hosts;
  std::vector<Cidr> networks;
  std::vector<HostRule> proxied;
  std::vector<HostRule> granted;
  std::vector<HostRule> makers;
};

}  // namespace policy
