#include "supervisor/session/crew.h"

#include <algorithm>

#include "ipc/auditor.capnp.h"
#include "ipc/bridge.capnp.h"
#include "ipc/bytes.h"
#include "ipc/worker.capnp.h"
#include "supervisor/session/permits.h"

namespace supervisor {
namespace {

// Leaves in `walls` those that the child has too.
template <typename Schema>
void awaitChild(Child& child, Turn turn, std::vector<std::string>& walls) {
  const ipc::Frame frame = child.receiveFirst();
  const auto message = frame.as<Schema>();
  try {
    requirePermit(turn, message.which());
  } catch (const ipc::ProtocolError& error) {
    throw child.failure(error.what());
  }
  if constexpr (std::is_same_v<Schema, ipc::FromBridge>) {
    if (message.isFailed()) throw std::runtime_error(ipc::copy(message.getFailed()));
  }
  const std::vector<std::string> own = ipc::copy(message.getReady().getWalls());
  if (std::ranges::count(own, "seccomp") == 0) throw child.failure("it is not confined");
  std::erase_if(walls, [&](const std::string& wall) { return std::ranges::count(own, wall) == 0; });
}

}  // namespace

std::vector<std::string> awaitHelpers(const policy::Confined& command, Child& worker,
                                      Child* auditor) {
  std::vector<std::string> walls = command.walls();
  awaitChild<ipc::FromWorker>(worker, Turn::WorkerStarting, walls);
  if (auditor != nullptr) awaitChild<ipc::FromAuditor>(*auditor, Turn::AuditorStarting, walls);
  walls.insert(walls.begin(), "bwrap");
  return walls;
}

std::vector<std::string> Crew::awaitReady(const policy::Confined& supervisor) {
  std::vector<std::string> walls = supervisor.walls();
  awaitChild<ipc::FromWorker>(worker, Turn::WorkerStarting, walls);
  awaitChild<ipc::FromBridge>(bridge, Turn::BridgeStarting, walls);
  awaitChild<ipc::FromAuditor>(auditor, Turn::AuditorStarting, walls);
  walls.insert(walls.begin(), "bwrap");
  return walls;
}

}  // namespace supervisor
