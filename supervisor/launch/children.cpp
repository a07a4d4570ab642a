#include "supervisor/launch/children.h"

#include <unistd.h>

#include "ipc/bridge.capnp.h"
#include "ipc/bytes.h"
#include "ipc/worker.capnp.h"

namespace supervisor {

using ipc::bytes;
using ipc::count;

Child launchWorker(const Project& project, const policy::AccessRules& rules, uint64_t maxFileSize) {
  Child::Launch launch{"fsworker", Sandbox(project)};
  launch.sandbox.shareProject(project, policy::Access(rules), rules.writable);
  // Without its capabilities, root has no rights in another user's project.
  if (geteuid() == 0 && project.owner.user != 0) launch.runAs = project.owner;
  Child worker(std::move(launch));

  ipc::Draft<ipc::ToWorker> message;
  auto setup = message->initSetup();
  setup.setWritable(rules.writable);
  setup.setMaxFileSize(maxFileSize);
  ipc::fill(setup.initScope(count(rules.scope)), rules.scope);
  ipc::fill(setup.initExclude(count(rules.exclude)), rules.exclude);
  ipc::fill(setup.initAllow(count(rules.allow)), rules.allow);
  ipc::fill(setup.initHostRoots(count(project.spellings.roots)), project.spellings.roots);
  worker.sendSetup(message);
  return worker;
}

Child launchAuditor(const Project& project) {
  return Child({"auditor", Sandbox(project), {"record"}});
}

Child launchBridge(const Project& project, const Settings& settings, std::vector<int> client) {
  Child::Launch launch{
      .role = "netbridge", .sandbox = Sandbox(project), .descriptors = std::move(client)};
  ipc::Draft<ipc::ToBridge> message;
  auto setup = message->initSetup();
  setup.setWritable(settings.access.writable);
  setup.setMaxFileSize(settings.limits.fileSize);
  if (settings.transport == Transport::Stdio) {
    setup.initStdio().setRoot(bytes(project.root.native()));
  } else {
    auto relay = setup.initRelay();
    relay.setUrl(bytes(settings.relay));
    relay.setUid(bytes(settings.uid));
    relay.setReconnectToken(bytes(settings.reconnectToken));
  }
  if (settings.usesSovguard()) {
    auto sovguard = setup.initSovguard();
    sovguard.setUrl(bytes(settings.sovguardUrl));
    sovguard.setKey(bytes(settings.sovguardKey));
  }
  if (setup.isRelay() || settings.usesSovguard()) launch.sandbox.shareNetwork();
  Child bridge(std::move(launch));
  bridge.sendSetup(message);
  return bridge;
}

}  // namespace supervisor
