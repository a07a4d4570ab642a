// jailbox-netbridge holds the agent's connection, and turns its JSON into typed calls and back.

#include <fmt/core.h>

#include "ipc/bridge.capnp.h"
#include "ipc/bytes.h"
#include "ipc/channel.h"
#include "netbridge/junction41/buyer.h"
#include "netbridge/mcp/stdio_server.h"
#include "policy/confine/profiles.h"

namespace netbridge {
namespace {

using Setup = ipc::ToBridge::Setup::Reader;

constexpr int kClientInput = 3;
constexpr int kClientOutput = 4;

policy::Confined confineAndReport(ipc::Channel& supervisor, bool network) {
  policy::Confined confined = policy::confine(policy::bridgeProfile(network));
  ipc::Draft<ipc::FromBridge> message;
  ipc::fill(message->initReady().initWalls(ipc::count(confined.walls())), confined.walls());
  supervisor.send(message);
  return confined;
}

void runStdio(ipc::Channel supervisor, Setup setup) {
  const Setting setting{setup.getWritable(), setup.getMaxFileSize(),
                        ipc::copy(setup.getStdio().getRoot())};
  ipc::Loop loop;
  const policy::Confined confined = confineAndReport(supervisor, false);
  mcp::serveStdio(confined, loop, std::move(supervisor).release(), setting, kClientInput,
                  kClientOutput);
}

// A wrong URL or missing certificates are for the buyer to mend, and no fault of the bridge.
std::optional<socketio::Route> prepareOrReport(ipc::Channel& supervisor, std::string_view url) {
  try {
    return junction41::prepareRoute(url, policy::kTrustedCertificates);
  } catch (const std::exception& error) {
    ipc::Draft<ipc::FromBridge> message;
    message->setFailed(ipc::bytes(error.what()));
    supervisor.send(message);
    return std::nullopt;
  }
}

junction41::Credential credentialIn(ipc::ToBridge::Setup::Relay::Reader relay) {
  const bool reconnects = relay.getReconnectToken().size() > 0;
  return {ipc::copy(reconnects ? relay.getReconnectToken() : relay.getUid()), reconnects};
}

void runRelay(ipc::Channel supervisor, Setup setup) {
  const Setting setting{setup.getWritable(), setup.getMaxFileSize()};
  const auto route = prepareOrReport(supervisor, ipc::view(setup.getRelay().getUrl()));
  if (!route) return;
  ipc::Loop loop;
  const policy::Confined confined = confineAndReport(supervisor, true);
  junction41::serveRelay(confined, loop, std::move(supervisor).release(), setting, *route,
                         credentialIn(setup.getRelay()));
}

void run() {
  ipc::Channel supervisor = ipc::Channel::inherit(ipc::kSmallFrame);
  const std::optional<ipc::Frame> frame = supervisor.receive();
  if (!frame) return;
  if (!frame->as<ipc::ToBridge>().isSetup()) throw ipc::ProtocolError("setup must come first");
  const Setup setup = frame->as<ipc::ToBridge>().getSetup();
  if (setup.isStdio()) return runStdio(std::move(supervisor), setup);
  if (setup.isRelay()) return runRelay(std::move(supervisor), setup);
  throw ipc::ProtocolError("setup names no transport");
}

}  // namespace
}  // namespace netbridge

int main() {
  try {
    netbridge::run();
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
