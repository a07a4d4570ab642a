#include "supervisor/helpers/fetcher.h"

#include <algorithm>

#include "ipc/bytes.h"
#include "ipc/fetcher.capnp.h"
#include "supervisor/helpers/vetting.h"

namespace supervisor {

std::unique_ptr<Child::Launch> planFetcher(const Sandbox& worker) {
  Sandbox sandbox{.project = worker.project,
                  .mounts = worker.mounts,
                  .user = worker.user,
                  .entrance = worker.entrance};
  return std::make_unique<Child::Launch>(Child::Launch{"fetcher", std::move(sandbox)});
}

ipc::Fd setUpFetcher(Child& fetcher, ipc::ToWorker::Setup::Reader worker) {
  ipc::Draft<ipc::ToFetcher> message;
  auto setup = message->initSetup();
  setup.setHostNetwork(worker.getHostNetwork());
  setup.setMaxMemory(worker.getMaxMemory());
  setup.setMaxTasks(worker.getMaxTasks());
  fetcher.sendSetup(message);

  const ipc::Frame frame = fetcher.receiveFirst();
  const auto ready = vetted<ipc::FromFetcher>(fetcher, frame, Turn::FetcherStarting).getReady();
  fetcher.setWalls(ipc::copy(ready.getWalls()));
  for (const char* wall : {"bwrap", "seccomp"}) {
    if (std::ranges::count(fetcher.walls(), wall) == 0) throw fetcher.failure("it is not confined");
  }
  return std::move(fetcher.channel()).release();
}

}  // namespace supervisor
