#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "netbridge/broker/aliases.h"
#include "netbridge/broker/dns_message.h"
#include "netbridge/broker/failure.h"
#include "netbridge/broker/packets.h"
#include "netbridge/broker/recent.h"
#include "netbridge/broker/reports.h"
#include "policy/egress/no_proxy.h"
#include "policy/egress/rules.h"

namespace netbridge::broker {

/// How an admitted connection reaches its server.
struct Way {
  /// What to ask the upstream proxy for. Empty if it goes directly.
  std::string tunnel;
  /// Whether it may be for a credential's host. Only jailbox-proxy can tell.
  bool isProxied = false;
};

/// Puts packets and queries to the rules, with what the session has shown, and reports on them.
///
/// An upstream proxy that is given a name resolves it out of the rules' sight. So it is given the
/// address that they have judged, unless the buyer has listed the name.
class Gate {
 public:
  using Route = std::function<policy::Delivery(Ipv4)>;

  Gate(policy::EgressRules rules, Route route, Reports& reports)
      : rules_(std::move(rules)), route_(std::move(route)), reports_(reports) {}

  /// From now on, all that the rules allow goes through the upstream proxy, but for `direct`.
  void tunnelAllBut(policy::NoProxy direct) { direct_ = std::move(direct); }
  void grant(std::string_view host) { rules_.grant(host); }

  bool admits(const Packet& packet);
  bool admits(const Query& query);
  Way wayTo(const Endpoint& destination);
  /// Reports that what was admitted could not be carried.
  void noteFailure(const Packet& packet, Failure failure);

  /// Whether the upstream proxy may be asked for `name`, so that the host need not resolve it.
  bool mayGoByName(const std::string& name) const;
  /// Whether it has an alias, and the host has found no address for it so far.
  bool isUnresolved(const std::string& name);
  /// The broker itself has looked up `name`. Returns the addresses that the sandbox is to hear.
  std::vector<Ipv4> learn(const std::string& name, std::span<const Ipv4> addresses);

 private:
  struct Ruling {
    policy::EgressVerdict verdict;
    /// The real one, if it is known.
    std::string address;
  };

  Ruling judge(uint8_t protocol, const Endpoint& destination);
  Ruling judgeAlias(const Aliases::Host& host, uint16_t port);
  Ruling judgeAddress(const Endpoint& destination, std::span<const std::string> names);
  bool isBehindProxy(const std::string& name) const;
  void report(const Packet& packet, Ruling ruling);
  std::span<const std::string> namesOf(Ipv4 address);
  void addName(Ipv4 address, const std::string& name);

  policy::EgressRules rules_;
  Route route_;
  Reports& reports_;
  /// Absent unless there is an upstream proxy.
  std::optional<policy::NoProxy> direct_;
  Aliases aliases_;
  Recent<Ipv4, std::vector<std::string>, 4096> names_;
  Recent<Endpoint, std::monostate, 8192> connected_;
};

}  // namespace netbridge::broker
