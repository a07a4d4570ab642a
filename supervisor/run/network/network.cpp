#include "supervisor/run/network/network.h"

#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "ipc/broker.capnp.h"
#include "ipc/bytes.h"
#include "ipc/handover.h"
#include "policy/egress/upstream_proxy.h"
#include "policy/text.h"
#include "supervisor/settings/diagnostics.h"
#include "supervisor/settings/preset.h"
#include "supervisor/settings/services.h"
#include "supervisor/settings/upstream.h"

namespace supervisor {
namespace {

constexpr const char* kInnerResolver = "nameserver 10.0.2.3\n";
constexpr const char* kInnerHosts = "127.0.0.1 localhost jailbox\n::1 localhost jailbox\n";

std::string describeNetworkMode(policy::NetworkMode mode) {
  if (mode == policy::NetworkMode::Public)
    return "public: the internet, not this machine or its LAN";
  if (mode == policy::NetworkMode::Allowlist) return "allowlist: only what is allowed here";
  return "none";
}

void warnIfLoopbackIsMeant(const policy::EgressRules& rules) {
  const policy::Address loopback = policy::Address::v4(INADDR_LOOPBACK);
  const auto names = [&](const auto& host) {
    return host.covers("localhost") || host.covers(loopback);
  };
  const auto contains = [&](const policy::Cidr& range) { return range.contains(loopback); };
  if (std::ranges::any_of(rules.hosts, names) || std::ranges::any_of(rules.networks, contains)) {
    showWarning("no allowed host or network opens the host's loopback; use --host-port N for that");
  }
}

// A terminal is the command's. What a detached run writes to its file is read only at the end.
bool errorsAreFollowed(bool isDetached) {
  struct stat errors {};
  ipc::check(fstat(STDERR_FILENO, &errors), "fstat");
  return terminalNumber(STDERR_FILENO) == 0 && !(isDetached && S_ISREG(errors.st_mode));
}

std::vector<std::string> hostsOfCredentials(const RunSettings& settings) {
  std::vector<std::string> hosts;
  for (const RunSettings::Service& credential : settings.credentials) {
    hosts.insert(hosts.end(), credential.hosts.begin(), credential.hosts.end());
  }
  return hosts;
}

// An upstream proxy is asked by name for what is listed, and many take nothing else. In the other
// cases, these are open already or are meant to stay shut.
std::vector<std::string> hostsOfPreset(const RunSettings& settings, bool hasUpstream) {
  const bool areNeeded =
      settings.network == "allowlist" || (settings.network == "public" && hasUpstream);
  return settings.preset && areNeeded ? settings.preset->hosts : std::vector<std::string>();
}

// As opposed to one that the buyer has named, which may be on the LAN.
bool isMakersHost(const std::string& host, const RunSettings& settings) {
  const auto has = [&](const auto& it) { return std::ranges::count(it.hosts, host) > 0; };
  const auto hadAtFirst = [&](const RunSettings::Service& credential) {
    const std::optional<RunSettings::Service> builtIn = builtInService(credential.name);
    return builtIn && has(*builtIn);
  };
  return std::ranges::any_of(builtInPresets(), has) ||
         std::ranges::any_of(settings.credentials, hadAtFirst);
}

}  // namespace

Network::Network(const Project& project, const Settings& all)
    : rules_(
          policy::EgressRules::parse(all.run.network, all.run.allowHosts, all.run.allowNetworks)),
      isDetached_(all.run.detach),
      ports_(project, all.run, all.enclosure.runtime == Runtime::Vm) {
  const RunSettings& settings = all.run;
  ipc::Draft<ipc::ToBroker> message;
  auto setup = message->initSetup();
  useUpstream(all, setup);
  warnIfLoopbackIsMeant(rules_);
  if (!settings.credentials.empty()) proxy_.emplace(project, settings.credentials);
  Child::Launch launch{"broker", {.project = project, .sharesNetwork = true}};
  wire_.to(launch.sandbox);
  if (proxy_) proxy_->furnishBroker(launch.sandbox);
  for (const char* file : {"/etc/resolv.conf", "/etc/hosts"}) {
    launch.sandbox.mounts.push_back({Mount::ReadOnlyIfPresent, file, file});
  }
  broker_.emplace(Child(std::move(launch)));

  setup.setNetwork(ipc::bytes(settings.network));
  describeHosts(settings, setup);
  ipc::fill(setup.initAllowNetworks(ipc::count(settings.allowNetworks)), settings.allowNetworks);
  broker_->child().sendSetup(message);
}

void Network::describeHosts(const RunSettings& settings, ipc::ToBroker::Setup::Builder setup) {
  const std::vector<std::string> proxied = hostsOfCredentials(settings);
  std::vector<std::string> chosen = settings.allowHosts;
  std::vector<std::string> makers;
  for (const std::string& host : proxied) {
    if (isMakersHost(host, settings)) makers.push_back(host);
  }
  for (const std::string& host : hostsOfPreset(settings, !upstream_.empty())) {
    if (std::ranges::count(chosen, host) > 0) continue;
    (isMakersHost(host, settings) ? makers : chosen).push_back(host);
    rules_.hosts.push_back(policy::HostRule::parse(host));
  }
  ipc::fill(setup.initAllowHosts(ipc::count(chosen)), chosen);
  ipc::fill(setup.initMakersHosts(ipc::count(makers)), makers);
  ipc::fill(setup.initProxiedHosts(ipc::count(proxied)), proxied);
}

void Network::useUpstream(const Settings& settings, ipc::ToBroker::Setup::Builder setup) try {
  const Upstream upstream = Upstream::of(settings);
  if (upstream.url.empty()) return;
  upstream_ = policy::UpstreamProxy::parseVariable(upstream.url).text();
  if (!upstream.variable.empty()) upstream_ += ", from " + upstream.variable;
  setup.setUpstreamProxy(ipc::bytes(upstream.url));
  setup.setNoProxy(ipc::bytes(upstream.noProxy));
} catch (const std::invalid_argument& fault) {
  const bool connectsNowhere = rules_.mode == policy::NetworkMode::None && rules_.hosts.empty() &&
                               rules_.networks.empty() && settings.run.credentials.empty();
  if (!connectsNowhere) throw UsageError(fault.what());
  upstreamFault_ = fault.what();
}

void Network::furnish(Sandbox& sandbox) {
  std::vector<std::string> steps;
  if (sandbox.runtime == Runtime::Vm) {
    steps.emplace_back("isolate");
  } else {
    steps.insert(steps.end(), {"make", wire_.from(sandbox)});
  }
  ports_.furnish(sandbox, steps);
  // These two belong together: what it shares is the network that jailbox-netns has made.
  sandbox.networkSteps = std::move(steps);
  sandbox.sharesNetwork = true;
  sandbox.mounts.push_back({Mount::Text, "/etc/resolv.conf", kInnerResolver});
  sandbox.mounts.push_back({Mount::Text, "/etc/hosts", kInnerHosts});
}

int Network::plugIn(Sandbox& files, const ipc::Fd& cable) const {
  ipc::handOver(wire_.sendingEnd(), cable);
  return ports_.sendListenersTo(files);
}

void Network::awaitReady() {
  wire_.close();
  ports_.awaitReady();
  broker_->awaitReady(Turn::BrokerStarting);
  // Not before: a detached run must not hold on to the pipe of whoever started it.
  if (errorsAreFollowed(isDetached_)) errors_ = openOutlet(STDERR_FILENO);
}

std::vector<Term> Network::terms() const {
  std::vector<Term> terms = {{"Network", describeNetworkMode(rules_.mode)}};
  for (const policy::HostRule& host : rules_.hosts) terms.push_back({"Allowed", host.text()});
  for (const policy::Cidr& range : rules_.networks) terms.push_back({"Allowed", range.text()});
  if (!upstream_.empty()) terms.push_back({"Proxy", upstream_});
  if (proxy_) std::ranges::copy(proxy_->terms(), std::back_inserter(terms));
  return terms;
}

void Network::serve(Session& session) {
  ipc::Loop& loop = session.premises().loop;
  AuditTrail& audit = session.audit();
  Widening& live =
      widening_.emplace(session, Widening::Parts{rules_, refused_, ports_, upstreamFault_,
                                                 std::bind_front(&Network::allow, this),
                                                 std::bind_front(&Network::mention, this)});
  ports_.watch(loop);
  broker_->serve(loop, Turn::BrokerServing, [&live, &audit](ipc::FromBroker::Reader message) {
    if (message.isAllowed()) return live.onAllowed();
    const auto report = message.getReport();
    audit.logEgress(report.getEgress());
    if (report.getEgress().getBlockReason().size() > 0) {
      live.onRefused(report.getEgress(), ipc::view(report.getRemedy()));
    }
  });
  if (proxy_) proxy_->serve(loop, audit, [&live](auto egress) { live.onRefused(egress, ""); });
}

void Network::allow(const std::string& host) {
  ipc::Draft<ipc::ToBroker> message;
  message->setAllow(ipc::bytes(host));
  broker_->send(message);
}

// A reader that stalls only misses it. The summary names it again.
void Network::mention(const std::string& line) {
  if (errors_) errors_->write(errors_->fd.get(), "jailbox: " + line + '\n');
}

std::vector<std::string> Network::finish() {
  ports_.hangUp();
  std::vector<std::string> faults;
  const auto attempt = [&](const std::string& what, const auto& step) {
    try {
      step();
    } catch (const std::runtime_error& error) {
      faults.push_back("The last " + what +
                       " may be missing from the log: " + policy::escapeForTerminal(error.what()));
    }
  };
  attempt("refusals", [this] { broker_->finish(Turn::BrokerFinishing); });
  if (proxy_) attempt("requests", [this] { proxy_->finish(); });

  std::vector<std::string> lines = refused_.lines();
  if (proxy_) std::ranges::copy(proxy_->faults(), std::back_inserter(lines));
  lines.insert(lines.end(), faults.begin(), faults.end());
  return lines;
}

}  // namespace supervisor
