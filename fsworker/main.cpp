#include <fmt/core.h>

#include <optional>

#include "fsworker/server.h"
#include "ipc/bytes.h"
#include "policy/confine/profiles.h"

namespace fsworker {
namespace {

void serve(const policy::Confined& confined, const Server& server) {
  ipc::Draft<ipc::FromWorker> ready;
  ipc::fill(ready->initReady().initWalls(ipc::count(confined.walls())), confined.walls());
  server.supervisor.send(ready);
  while (const auto frame = server.supervisor.receive()) server.answer(frame->as<ipc::ToWorker>());
}

void run() {
  ipc::Channel supervisor = ipc::Channel::inherit(ipc::kSmallFrame);
  const std::optional<ipc::Frame> first = supervisor.receive();
  if (!first) return;
  if (!first->as<ipc::ToWorker>().isSetup()) throw ipc::ProtocolError("setup must come first");
  const auto setup = first->as<ipc::ToWorker>().getSetup();

  const Workspace workspace = Workspace::open(policy::kWorkspace, setup);
  supervisor.setMaxFrame(ipc::largeFrame(workspace.maxFileSize));
  std::optional<HelperThread> helper;
  const policy::Confined confined =
      policy::confine(policy::workerProfile(setup.getWritable()), [&] { helper.emplace(); });
  serve(confined, {workspace, supervisor, *helper});
}

}  // namespace
}  // namespace fsworker

int main() try {
  fsworker::run();
  return 0;
} catch (const std::exception& error) {
  std::fputs(fmt::format("{}\n", error.what()).c_str(), stderr);
  return 1;
}
