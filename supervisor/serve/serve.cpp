#include "supervisor/serve/serve.h"

#include <unistd.h>

#include <ctime>

#include "policy/confine/profiles.h"
#include "supervisor/helpers/client_streams.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/serve/prescan/prescan.h"
#include "supervisor/serve/resume/interrupted.h"
#include "supervisor/serve/tool_session.h"

namespace supervisor {
namespace {

StageMount serveStage(const Project& project, const Settings& settings, LiveStages& stages) {
  if (geteuid() == 0 && project.owner.user != 0) {
    throw std::runtime_error("root cannot stage another user's project; run jailbox as its owner");
  }
  stages.add(project, settings.stage, settings.access, {});
  stages.goLive();
  const LiveStage& stage = stages.all().front();
  return {stage.source(), stages.entrance(), stage.lookout()};
}

}  // namespace

ExitStatus serve(Settings settings, const OwnRelay& ownRelay) {
  const bool relay = settings.transport == Transport::Relay;
  Project project = Project::open(settings.dir);
  settings.access = project.localise(std::move(settings.access));
  std::optional<Resumption> resumption =
      settings.resume ? Resumption::find(project, settings) : std::nullopt;
  const std::filesystem::path sessionRoot =
      resumption ? resumption->folder.path().parent_path() : prepareSessionRoot();
  // Before the crew starts: what the buyer allows here decides its mounts and rules.
  if (relay && !preScan(project, settings, resumption.has_value(), STDOUT_FILENO)) return kAborted;
  const std::vector<policy::PathGrant> grants = {{sessionRoot, policy::Rights::Own}};

  ipc::Loop loop;
  LiveStages stages(loop);
  if (!settings.stage.empty()) project.stage = serveStage(project, settings, stages);
  if (resumption) {
    resumption->landed = settleInterrupted(project, resumption->folder.fd(), resumption->history());
  }
  StopSignals signals(loop);
  std::optional<ClientStreams> client;
  if (!relay) client.emplace();
  Crew crew(project, settings, client ? client->forBridge() : std::vector<int>());
  std::optional<ProjectNotes> notes;
  if (relay) notes.emplace(project);
  Notifier notifier;
  if (settings.access.writable && settings.supervised) notifier.start(project);
  ipc::Fd controlSocket = makeUnixSocket();
  ServiceManager manager = relay ? ServiceManager::fromEnvironment() : ServiceManager();
  std::optional<ipc::Watch> relayWatch;
  if (ownRelay.onGone) relayWatch.emplace(loop, ownRelay.lifeline).onceReadable(ownRelay.onGone);

  tzset();  // The feed shows local time, and the zone's file is about to be out of reach.
  const policy::Confined confined =
      confineForGood(policy::supervisorProfile(crew.worker.child().withGrants(grants)), [&] {
        if (client) client->startCopying();
      });
  return ToolSession(confined,
                     {settings, project, loop, crew.auditor, crew.awaitReady(confined),
                      std::move(controlSocket), sessionRoot, relay ? STDOUT_FILENO : STDERR_FILENO,
                      std::move(manager)},
                     {signals, stages, crew, notifier, notes ? &*notes : nullptr,
                      std::move(resumption), ownRelay.onActive})
      .run();
}

}  // namespace supervisor
