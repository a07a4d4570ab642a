#include "supervisor/run/launch.h"

#include <unistd.h>

#include <algorithm>

#include "policy/confine/profiles.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/own_scope.h"
#include "supervisor/run/channels.h"
#include "supervisor/run/image/build.h"
#include "supervisor/run/run_session.h"
#include "supervisor/run/vm/machine.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

void refuseWhatCannotHold(const Settings& settings, const Project& project) {
  if (settings.access.scope != policy::AccessRules().scope) {
    throw std::runtime_error(
        "config.toml sets a scope, which `jailbox run` cannot enforce; move it to the workspaces "
        "that need it, or hide paths with exclude");
  }
  if (geteuid() == 0 && project.owner.user != 0 && settings.access.writable) {
    throw std::runtime_error(
        "inside, root has no capabilities, and so cannot write another user's project; run "
        "jailbox as its owner");
  }
}

Runtime runtimeOfRun(const Settings& settings) {
  const Runtime wanted = settings.enclosure.runtime;
  return wanted == Runtime::Vm || wanted == Runtime::Gvisor ? wanted : Runtime::Bwrap;
}

std::optional<Cgroup> capResources(const Project& project, const Enclosure& enclosure,
                                   Interior& interior) try {
  const Resources& caps = enclosure.resources;
  if (caps.memory == 0 && caps.cpuPercent == 0 && caps.tasks == 0) return std::nullopt;
  if (enclosure.runtime == Runtime::Vm) return Machine::capOnHost(project, caps);
  return makeCgroup(project, caps);
} catch (const std::runtime_error& error) {
  showWarning(std::string("without a cgroup, only the memory of each process is capped: ") +
              error.what());
  interior.maxMemory = enclosure.resources.memory;
  return std::nullopt;
}

std::optional<Image> obtainImage(const Project& project, const Settings& settings) {
  if (!settings.run.image.empty()) return Image::pull(project, settings);
  if (!settings.run.dockerfile.empty()) return buildImage(project, settings);
  return std::nullopt;
}

Child startSandbox(Child::Launch launch, const Interior& interior, const Network& network,
                   Machine* machine) {
  if (machine == nullptr) return Child(std::move(launch));
  return machine->start(std::move(launch), interior, std::bind_front(&Network::plugIn, &network));
}

int conclude(const RunOutcome& outcome, LiveStages& stages, std::list<Companion>& companions,
             const Attendance& attendance) try {
  const int status = outcome.report();
  // The buyer may answer by discarding a stage.
  stages.all().clear();
  for (Companion& companion : companions) {
    attendance.leavesStagesToViewer() ? companion.reportLanded() : companion.report();
  }
  return status;
} catch (const std::runtime_error& error) {
  showError(error.what());
  return kFailure;
}

}  // namespace

int runCommandInside(Settings settings) {
  const Project project = Project::open(settings.dir);
  settings.access = project.localise(std::move(settings.access));
  refuseWhatCannotHold(settings, project);
  const std::filesystem::path sessionRoot = prepareSessionRoot();
  const Runtime runtime = runtimeOfRun(settings);

  const std::optional<Image> image = obtainImage(project, settings);
  Attendance attendance(settings.run);
  ipc::Loop loop;
  Interior interior{.command = settings.run.command};
  Child::Launch launch{.role = "init",
                       .sandbox = {project, runtime},
                       .cgroup = capResources(project, settings.enclosure, interior)};
  const auto machine =
      runtime == Runtime::Vm ? std::make_unique<Machine>(project, settings) : nullptr;
  LiveStages stages(loop);
  View view(project, settings, stages, image ? &*image : nullptr);
  AuditorClient auditor(project);
  Network network(project, settings);
  view.furnish(launch.sandbox, interior);
  network.furnish(launch.sandbox);
  launch.sandbox.entrance = stages.entrance();
  std::vector<std::string> channels = openChannels(settings.run, HostInput(view.exposed()),
                                                   network.proxy(), launch.sandbox, interior);
  std::ranges::copy(network.channels(), std::back_inserter(channels));
  if (machine) machine->furnish(launch.sandbox, interior);
  launch.sandbox.usesHostSockets = !interior.sockets.empty();
  view.clearWay(launch.sandbox);
  attendance.settle(interior);

  InitClient init{startSandbox(std::move(launch), interior, network, machine.get())};
  std::list<Companion> companions;
  const Companion::Duty duty = settings.access.writable && !settings.supervised
                                   ? Companion::Duty::LandsAndReports
                                   : Companion::Duty::Reports;
  for (LiveStage& stage : stages.all()) {
    if (stage.isWritable()) companions.emplace_back(stage, duty);
  }
  const std::unique_ptr<OuterEnd> streams = attendance.openStreams(loop);
  Guest guest(loop, init, interior, *streams, machine.get());
  std::vector<std::string> walls = guest.awaitReady();
  if (std::ranges::count(walls, name(runtime)) == 0) {
    throw std::runtime_error("the sandbox finds no sign of " + std::string(name(runtime)));
  }
  if (init.child().isInCgroup()) walls.emplace_back("cgroup");
  view.confirm();
  network.awaitReady();
  auditor.awaitReady();
  ipc::Fd controlSocket = makeUnixSocket();
  ServiceManager manager = ServiceManager::fromEnvironment();

  std::vector<policy::PathGrant> grants = view.grants();
  grants.push_back({sessionRoot, policy::Rights::Own});
  const policy::Confined confined =
      confineForGood(policy::runSupervisorProfile(init.child().withGrants(grants)));
  // The session is over before a word is said of it: the reader of standard error may have stalled.
  const RunOutcome outcome =
      RunSession(confined,
                 {settings, project, loop, auditor, std::move(walls), std::move(controlSocket),
                  sessionRoot, std::nullopt, std::move(manager)},
                 {view, stages, companions, network, guest, attendance, machine.get(),
                  std::move(channels)})
          .run();
  // It leaves while the rest is summed up.
  auditor.hangUp();
  const int status = conclude(outcome, stages, companions, attendance);
  attendance.takeLeave(sessionRoot / outcome.session, status);
  return status;
}

}  // namespace supervisor
