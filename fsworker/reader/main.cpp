#include <fmt/core.h>

#include <optional>

#include "fsworker/paths/evidence.h"
#include "fsworker/reader/server.h"
#include "ipc/bytes.h"
#include "policy/confine/profiles.h"

namespace fsworker {
namespace {

policy::Profile profileFor(ipc::ToWorker::Setup::Reader setup) {
  policy::Profile profile = policy::workerProfile();
  profile.memory = setup.getMaxMemory();
  profile.tasks = setup.getMaxTasks();
  return profile;
}

void serve(const policy::Confined& confined, std::vector<std::string> walls, const Server& server) {
  walls.insert(walls.end(), confined.walls().begin(), confined.walls().end());
  ipc::Draft<ipc::FromWorker> ready;
  ipc::fill(ready->initReady().initWalls(ipc::count(walls)), walls);
  server.supervisor.send(ready);
  while (const auto frame =
             server.inbox != nullptr ? server.inbox->receive() : server.supervisor.receive()) {
    server.answer(frame->as<ipc::ToWorker>());
  }
}

void run(ipc::Fd socket) {
  ipc::Channel supervisor(std::move(socket), ipc::kSmallFrame);
  ipc::Fd fetcher;
  const std::optional<ipc::Frame> first = supervisor.receive(&fetcher);
  if (!first) return;
  if (!first->as<ipc::ToWorker>().isSetup()) throw ipc::ProtocolError("setup must come first");
  const auto setup = first->as<ipc::ToWorker>().getSetup();

  std::vector<std::string> outerWalls =
      proveOuterWalls("jailbox-fsworker", ipc::view(setup.getHostNetwork()));
  const Workspace workspace = Workspace::open(policy::kWorkspace, setup);
  supervisor.setMaxFrame(ipc::largeFrame(workspace.maxFileSize));
  std::optional<Sources> remote;
  std::optional<ipc::Inbox> inbox;
  if (fetcher) {
    remote = Sources::remote({std::move(fetcher), ipc::kSmallFrame});
    inbox.emplace(supervisor.fd(), ipc::largeFrame(workspace.maxFileSize));
  }
  std::optional<ipc::ThreadTeam> team;
  const policy::Confined confined =
      policy::confine(profileFor(setup), [&] { team.emplace(Sources::kThreads); });
  serve(confined, std::move(outerWalls),
        {.workspace = workspace,
         .supervisor = supervisor,
         .team = *team,
         .remote = remote ? &*remote : nullptr,
         .inbox = inbox ? &*inbox : nullptr});
}

}  // namespace
}  // namespace fsworker

// The channel is on standard input, unless an argument names another descriptor.
int main(int argc, char** argv) try {
  fsworker::run(ipc::Fd(argc > 1 ? std::stoi(argv[1]) : 0));
  return 0;
} catch (const std::exception& error) {
  std::fputs(fmt::format("{}\n", error.what()).c_str(), stderr);
  return 1;
}
