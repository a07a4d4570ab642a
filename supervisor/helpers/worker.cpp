#include "supervisor/helpers/worker.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "ipc/bytes.h"
#include "supervisor/helpers/fetcher.h"
#include "supervisor/helpers/own_scope.h"
#include "supervisor/helpers/vetting.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

using ipc::count;

std::vector<Runtime> runtimesToTry(const Enclosure& wanted, const Project& project) {
  if (wanted.runtime != Runtime::Auto) return {wanted.runtime};
  std::vector<Runtime> runtimes;
  for (const Runtime runtime : {Runtime::Gvisor, Runtime::Runc}) {
    if (runtime >= wanted.strongestToTry && findRuntime(runtime, project))
      runtimes.push_back(runtime);
  }
  runtimes.push_back(Runtime::Bwrap);
  return runtimes;
}

// The worker sets rlimits in its place.
std::optional<Cgroup> cgroupIfPossible(const Project& project, const Resources& caps) try {
  return makeCgroup(project, caps);
} catch (const std::runtime_error&) {
  return std::nullopt;
}

bool hasLowCaps(const Resources& caps) {
  return caps.hasFewTasks() || caps.hasLittleMemory();
}

// Of the outer walls, only one that we put up counts, and only if the worker finds it there.
void awaitProof(Child& worker, Runtime runtime) {
  const ipc::Frame frame = worker.receiveFirst();
  const auto message = vetted<ipc::FromWorker>(worker, frame, Turn::WorkerStarting);
  const std::vector<std::string> found = ipc::copy(message.getReady().getWalls());
  const auto has = [&](std::string_view wall) { return std::ranges::count(found, wall) > 0; };
  std::vector<std::string> walls = {"bwrap", "seccomp"};
  if (runtime != Runtime::Bwrap) walls.emplace(walls.begin(), name(runtime));
  for (const std::string& wall : walls) {
    if (!has(wall)) throw std::runtime_error("the worker finds no sign of " + wall);
  }
  for (const char* wall : {"landlock", "apparmor"}) {
    const Child* fetcher = worker.companion();
    const bool shared = fetcher == nullptr || std::ranges::count(fetcher->walls(), wall) > 0;
    if (has(wall) && shared) walls.emplace_back(wall);
  }
  if (worker.isInCgroup()) walls.emplace_back("cgroup");
  worker.setWalls(std::move(walls));
}

}  // namespace

void admitToProject(Sandbox& sandbox, const policy::AccessRules& rules, bool writable) {
  // Without its capabilities, root has no rights in another user's project.
  if (geteuid() == 0 && sandbox.project.owner.user != 0) sandbox.user = sandbox.project.owner;
  shareProject(sandbox, policy::Access(rules), writable);
}

void describeProject(const Project& project, const policy::AccessRules& rules,
                     ipc::ToWorker::Setup::Builder setup) {
  setup.setWritable(rules.writable);
  ipc::fill(setup.initScope(count(rules.scope)), rules.scope);
  ipc::fill(setup.initExclude(count(rules.exclude)), rules.exclude);
  ipc::fill(setup.initAllow(count(rules.allow)), rules.allow);
  ipc::fill(setup.initHostRoots(count(project.spellings.roots)), project.spellings.roots);
  setup.setHostNetwork(ipc::bytes(std::filesystem::read_symlink("/proc/self/ns/net").native()));
}

WorkerStart::WorkerStart(const Project& project, policy::AccessRules rules, uint64_t maxFileSize,
                         const Enclosure& enclosure, std::string standInKey)
    : project_(project),
      rules_(std::move(rules)),
      maxFileSize_(maxFileSize),
      resources_(enclosure.resources),
      standInKey_(std::move(standInKey)),
      runtimes_(runtimesToTry(enclosure, project)) {
  tryNext();
}

Child WorkerStart::finish() {
  for (;; tryNext()) {
    try {
      awaitProof(*worker_, runtimes_.front());
      break;
    } catch (const std::runtime_error& error) {
      giveUpRuntime(error.what());
    }
  }
  // Only now: a fault that stops every runtime is not the fault of any.
  for (const std::string& setback : setbacks_) showWarning(setback);
  return std::move(*worker_);
}

void WorkerStart::tryNext() {
  while (!worker_) {
    try {
      worker_.emplace(spawn(runtimes_.front()));
    } catch (const std::runtime_error& error) {
      giveUpRuntime(error.what());
    }
  }
}

// Call it from a handler.
void WorkerStart::giveUpRuntime(std::string_view why) {
  worker_.reset();
  const std::string_view runtime = name(runtimes_.front());
  if (runtimes_.front() == Runtime::Bwrap) throw;
  if (runtimes_.size() == 1) {
    throw std::runtime_error(fmt::format(
        "the runtime {} was asked for, and cannot be used: {}\n{}`jailbox doctor` shows what "
        "works.",
        runtime, why,
        hasLowCaps(resources_) ? "max_tasks or max_memory may be too low for it. " : ""));
  }
  setbacks_.push_back(
      fmt::format("going on without {}: {}", runtime, why.substr(0, why.find('\n'))));
  runtimes_.erase(runtimes_.begin());
}

Child WorkerStart::spawn(Runtime runtime) const {
  Child::Launch launch{"fsworker", {project_, runtime}};
  admitToProject(launch.sandbox, rules_, /*writable=*/false);
  if (runtime == Runtime::Gvisor) launch.companion = planFetcher(launch.sandbox);
  launch.cgroup = cgroupIfPossible(project_, resources_);
  Child worker(std::move(launch));
  sendSetup(worker);
  return worker;
}

void WorkerStart::sendSetup(Child& worker) const {
  ipc::Draft<ipc::ToWorker> message;
  auto setup = message->initSetup();
  describeProject(project_, rules_, setup);
  setup.setMaxFileSize(maxFileSize_);
  setup.setMaxMemory(resources_.memory);
  setup.setMaxTasks(resources_.tasks);
  Child* fetcher = worker.companion();
  const ipc::Fd channel = fetcher != nullptr ? setUpFetcher(*fetcher, setup) : ipc::Fd();
  setup.setStandInKey(ipc::bytes(standInKey_));
  worker.sendSetup(message, channel.get());
}

}  // namespace supervisor
