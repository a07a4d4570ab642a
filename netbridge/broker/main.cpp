// jailbox-broker is all that lies behind the network interface of `jailbox run`:
//
//     sandbox <-> Wire <-> Filter <-> Connections <-> the host's sockets, Tunnels, or the proxy
//                          |  |  '--> Datagrams
//                          |  '-----> Resolver
//                          Gate ----> Reports -> supervisor

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "ipc/broker.capnp.h"
#include "ipc/bytes.h"
#include "ipc/channel.h"
#include "ipc/handover.h"
#include "netbridge/broker/connections.h"
#include "netbridge/broker/datagrams.h"
#include "netbridge/broker/filter.h"
#include "netbridge/broker/routes.h"
#include "netbridge/broker/wire.h"
#include "policy/confine/profiles.h"

namespace netbridge::broker {
namespace {

constexpr int kWireSource = 3;
constexpr int kProxy = 4;
constexpr size_t kMaxConnections = 4096;
constexpr size_t kMaxUdpFlows = 1024;
// For the resolver's threads, above all.
constexpr size_t kSpareDescriptors = 96;
// A turn takes longer with each socket, and must then take more frames to keep up.
constexpr size_t kSocketsPerBatch = 128;
constexpr size_t kMaxLastBatches = 1000;

using Setup = ipc::ToBroker::Setup::Reader;

/// How many descriptors each protocol may have, so that neither can starve the other.
struct Room {
  size_t connections;
  size_t udpFlows;
};

Room makeRoom() {
  constexpr size_t kWanted = kMaxConnections + kMaxUdpFlows;
  policy::fixLimit(RLIMIT_NOFILE, kWanted + kSpareDescriptors);
  rlimit limit{};
  ipc::check(getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  const size_t granted =
      std::max<size_t>(limit.rlim_cur, 2 * kSpareDescriptors) - kSpareDescriptors;
  return {granted * kMaxConnections / kWanted, granted * kMaxUdpFlows / kWanted};
}

ipc::Frame receiveSetup(ipc::Channel& supervisor) {
  std::optional<ipc::Frame> frame = supervisor.receive();
  if (!frame) _exit(0);
  if (!frame->as<ipc::ToBroker>().isSetup()) throw ipc::ProtocolError("setup must come first");
  return std::move(*frame);
}

policy::EgressRules rulesIn(Setup setup) {
  auto rules =
      policy::EgressRules::parse(ipc::view(setup.getNetwork()), ipc::copy(setup.getAllowHosts()),
                                 ipc::copy(setup.getAllowNetworks()));
  for (const auto host : setup.getMakersHosts()) rules.addMakers(ipc::view(host));
  for (const auto host : setup.getProxiedHosts()) rules.addProxied(ipc::view(host));
  return rules;
}

void sendReport(ipc::Channel& supervisor, const Attempt& attempt, uint64_t count) {
  ipc::Draft<ipc::FromBroker> message;
  auto report = message->initReport();
  report.setRemedy(ipc::bytes(attempt.remedy));
  auto egress = report.initEgress();
  egress.setProtocol(ipc::bytes(attempt.protocol));
  egress.setHost(ipc::bytes(attempt.host));
  egress.setAddress(ipc::bytes(attempt.address));
  egress.setPort(attempt.port);
  egress.setBlockReason(ipc::bytes(attempt.refusal));
  egress.setCount(count);
  supervisor.send(message);
}

/// Made before the walls go up, and never destroyed: see Resolver.
class Broker {
 public:
  // Sending a report blocks, so that traffic cannot outrun its log.
  Broker(ipc::Channel& supervisor, Setup setup, Room room)
      : supervisor_(supervisor),
        reports_([this](const Attempt& attempt, uint64_t count) {
          sendReport(supervisor_, attempt, count);
        }),
        gate_(rulesIn(setup), std::bind_front(&Routes::deliveryOf, &routes_), reports_),
        filter_(gate_, {.toGuest = toGuest(),
                        .open = std::bind_front(&Connections::open, &connections_),
                        .toConnection = std::bind_front(&Connections::input, &connections_),
                        .toDatagrams = std::bind_front(&Datagrams::input, &datagrams_),
                        .resolve = std::bind_front(&Resolver::resolve, &resolver_)}),
        connections_(room.connections, {.toGuest = toGuest(),
                                        .turnDown = std::bind_front(&Filter::turnDown, &filter_),
                                        .proxy = kProxy}),
        datagrams_(room.udpFlows, toGuest()) {
    if (setup.getUpstreamProxy().size() > 0) useUpstream(setup);
  }

  void startThreads() { resolver_.startThreads(); }

  void serve(const policy::Confined& confined) {
    ipc::Fd socket = ipc::takeOver(ipc::Fd(kWireSource));
    if (!socket) throw std::runtime_error("the sandbox's network was not made");
    wire_.emplace(std::move(socket));
    ipc::Draft<ipc::FromBroker> message;
    ipc::fill(message->initReady().initWalls(ipc::count(confined.walls())), confined.walls());
    supervisor_.send(message);
    while (turn()) reports_.tick(Reports::Clock::now());
  }

 private:
  enum Watched { Supervisor, Frames, Resolutions };

  std::function<void(std::string_view)> toGuest() {
    return [this](std::string_view frame) { wire_->send(frame); };
  }

  void useUpstream(Setup setup) {
    auto proxy = policy::UpstreamProxy::parse(ipc::view(setup.getUpstreamProxy()));
    // A program that is told of the proxy itself must not be sent to it through a tunnel.
    gate_.tunnelAllBut(policy::NoProxy(ipc::copy(setup.getNoProxy()) + ',' + proxy.text()));
    connections_.useUpstream(std::move(proxy), resolver_);
  }

  /// Returns false once the supervisor is done.
  bool turn() {
    watched_ = {{supervisor_.fd(), POLLIN}, {wire_->fd(), POLLIN}, {resolver_.fd(), POLLIN}};
    const int timeout = connections_.prepare(watched_);
    datagrams_.prepare(watched_);
    ipc::check(TEMP_FAILURE_RETRY(poll(watched_.data(), watched_.size(), timeout)), "poll");
    connections_.dispatch(watched_);
    datagrams_.dispatch(watched_);
    if (watched_[Resolutions].revents != 0) resolver_.deliver();
    resolver_.hurry(Resolver::Clock::now());
    // Without asking: the sandbox's kernel has acknowledged what was just sent to it.
    takeFrames(1 + watched_.size() / kSocketsPerBatch);
    return watched_[Supervisor].revents == 0 || obey(supervisor_.receive());
  }

  void takeFrames(size_t batches) {
    const auto take = [this](std::string_view frame) { filter_.fromGuest(frame); };
    while (batches > 0 && wire_->receive(take)) --batches;
  }

  bool obey(const std::optional<ipc::Frame>& frame) {
    if (!frame) return false;
    const auto order = frame->as<ipc::ToBroker>();
    if (order.isFinish()) {
      finish();
      return false;
    }
    if (!order.isAllow()) throw ipc::ProtocolError("a message out of turn");
    gate_.grant(ipc::view(order.getAllow()));
    ipc::Draft<ipc::FromBroker> message;
    message->setAllowed();
    supervisor_.send(message);
    return true;
  }

  void finish() {
    // What the command sent just before it ended is still to be carried, and logged.
    takeFrames(kMaxLastBatches);
    reports_.flush();
    ipc::Draft<ipc::FromBroker> message;
    message->setFinished();
    supervisor_.send(message);
  }

  ipc::Channel& supervisor_;
  Routes routes_;
  Resolver resolver_;
  Reports reports_;
  Gate gate_;
  Filter filter_;
  Connections connections_;
  Datagrams datagrams_;
  std::optional<Wire> wire_;
  std::vector<pollfd> watched_;
};

}  // namespace
}  // namespace netbridge::broker

int main() {
  using namespace netbridge::broker;
  ipc::Channel supervisor = ipc::Channel::inherit(ipc::kSmallFrame);
  std::optional<Broker> broker;
  try {
    broker.emplace(supervisor, receiveSetup(supervisor).as<ipc::ToBroker>().getSetup(), makeRoom());
    broker->serve(policy::confine(policy::brokerProfile(), [&] { broker->startThreads(); }));
    _exit(0);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    _exit(1);
  }
}
