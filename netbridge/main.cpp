// jailbox-netbridge holds the agent's connection, and turns its JSON into typed calls and back.

#include <fmt/core.h>

#include "ipc/bridge.capnp.h"
#include "ipc/bytes.h"
#include "ipc/channel.h"
#include "netbridge/mcp/stdio_server.h"
#include "policy/confine/profiles.h"

namespace netbridge {
namespace {

constexpr int kClientInput = 3;
constexpr int kClientOutput = 4;

policy::Confined confineAndReport(ipc::Channel& supervisor, bool network) {
  policy::Confined confined = policy::confine(policy::bridgeProfile(network));
  ipc::Draft<ipc::FromBridge> message;
  ipc::fill(message->initReady().initWalls(ipc::count(confined.walls())), confined.walls());
  supervisor.send(message);
  return confined;
}

void run() {
  ipc::Channel supervisor = ipc::Channel::inherit(ipc::kSmallFrame);
  const std::optional<ipc::Frame> frame = supervisor.receive();
  if (!frame) return;
  if (!frame->as<ipc::ToBridge>().isSetup()) throw ipc::ProtocolError("setup must come first");
  const auto setup = frame->as<ipc::ToBridge>().getSetup();
  Setting setting{setup.getWritable(), setup.getMaxFileSize()};
  ipc::Loop loop;

  if (setup.isStdio()) {
    setting.root = ipc::copy(setup.getStdio().getRoot());
    const policy::Confined confined = confineAndReport(supervisor, false);
    mcp::serveStdio(confined, loop, std::move(supervisor).release(), setting, kClientInput,
                    kClientOutput);
  } else {
    throw ipc::ProtocolError("setup names no transport");
  }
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
