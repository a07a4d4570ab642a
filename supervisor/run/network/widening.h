#pragma once

#include <deque>
#include <functional>
#include <string>

#include "policy/egress/rules.h"
#include "supervisor/core/session.h"
#include "supervisor/run/network/ports.h"
#include "supervisor/run/network/refused_destinations.h"

namespace supervisor {

/// The buyer's say in the network of a live run: it shows what is refused, and carries out
/// `jailbox allow` and `jailbox publish`.
class Widening {
 public:
  /// The parts of the network.
  struct Parts {
    policy::EgressRules& rules;
    RefusedDestinations& refused;
    Ports& ports;
    /// Why no host can be allowed, if none can.
    std::string obstacle;
    /// Asks the broker, whose answer goes to onAllowed().
    std::function<void(const std::string& host)> allow;
    /// Shows a line to one who has no console open.
    std::function<void(const std::string& line)> mention;
  };

  Widening(Session& session, Parts parts) : session_(session), parts_(std::move(parts)) {}

  /// These three as those of an Activity.
  bool takes(ipc::ToSession::Reader request, const Respond& respond);
  void describe(ipc::FromSession::Network::Builder network) const;
  void onConsoleCame(const Respond& respond) const;

  void onRefused(ipc::LogEntry::Egress::Reader egress, std::string_view remedy);
  void onAllowed();

 private:
  using Refusal = RefusedDestinations::Refusal;

  void allow(ipc::ToSession::Reader request, const Respond& respond);
  void publish(uint16_t port, const Respond& respond);
  void announce(const std::string& text, const Respond& respond);
  std::vector<Refusal> stillRefused() const;
  bool isGranted(const Refusal& refusal) const;
  std::string lineFor(const Refusal& refusal) const;

  Session& session_;
  Parts parts_;
  /// The hosts that the broker has yet to confirm.
  std::deque<std::pair<std::string, Respond>> asked_;
  size_t mentioned_ = 0;
};

}  // namespace supervisor
