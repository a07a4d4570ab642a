#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/egress/rules.h"
#include "supervisor/run/guest/outlet.h"
#include "supervisor/run/interior.h"
#include "supervisor/run/network/ports.h"
#include "supervisor/run/network/proxy.h"
#include "supervisor/run/network/refused_destinations.h"
#include "supervisor/run/network/widening.h"

namespace supervisor {

/// The network of `jailbox run`: one interface, with only the broker behind it; the proxy; and the
/// ports. Unless finish() is called, the loop that serves it must outlive it.
class Network {
 public:
  /// Starts the broker, in every mode, so that refusals are logged.
  Network(const Project& project, const Settings& all);

  /// Null unless there are credentials.
  Proxy* proxy() { return proxy_ ? &*proxy_ : nullptr; }
  void furnish(Sandbox& sandbox);
  /// For a VM, whose sandbox has only a loopback; see Machine::PlugIn.
  int plugIn(Sandbox& files, const ipc::Fd& cable) const;

  /// Comes after the sandbox has started, and before confinement.
  void awaitReady();

  /// The mode, then each allowance and credential.
  std::vector<Term> terms() const;
  std::vector<std::string> channels() const { return ports_.channels(); }

  /// Logs what the helpers report. The loop throws if one of them dies or misbehaves.
  void serve(Session& session);
  /// Comes after serve().
  Widening& widening() { return widening_.value(); }

  /// Logs what is pending, and returns the summary's lines. Call it also after the loop has thrown.
  std::vector<std::string> finish();

 private:
  void describeHosts(const RunSettings& settings, ipc::ToBroker::Setup::Builder setup);
  void useUpstream(const Settings& settings, ipc::ToBroker::Setup::Builder setup);
  void allow(const std::string& host);
  void mention(const std::string& line);

  policy::EgressRules rules_;
  bool isDetached_;
  /// For the banner. Both are empty if there is no upstream proxy.
  std::string upstream_;
  std::string upstreamFault_;
  std::optional<Proxy> proxy_;
  Ports ports_;
  std::optional<Reporter<ipc::ToBroker, ipc::FromBroker>> broker_;
  // After the broker, which may still be waiting for it.
  Handover wire_;
  RefusedDestinations refused_;
  std::optional<Widening> widening_;
  std::optional<Outlet> errors_;
};

}  // namespace supervisor
