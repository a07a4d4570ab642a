#include "supervisor/commands/charter.h"

#include "supervisor/helpers/launcher.h"
#include "supervisor/run/channels.h"
#include "supervisor/run/image/reference.h"

namespace supervisor {

void charterServing(const Settings& settings, std::vector<std::string> relayArguments) {
  const bool isRelay = settings.transport == Transport::Relay;
  Charter charter{.projects = {expandHome(settings.dir)},
                  .relayArguments = std::move(relayArguments),
                  .isOnline = isRelay || settings.usesSovguard(),
                  .keepsNotes = isRelay};
  // A session that is resumed settles what was cut off, even if it may write no more.
  if ((settings.access.writable && settings.stage.empty()) || settings.resume) {
    charter.landing = charter.projects;
  }
  presentCharter(charter);
}

void charterRun(const Settings& settings) {
  const RunSettings& run = settings.run;
  const std::string project = expandHome(settings.dir);
  Charter charter{.projects = {project},
                  .shown = {project},
                  .commands = commandsOfChannels(run),
                  .runs = true,
                  .usesImages = !run.image.empty() || !run.dockerfile.empty(),
                  .usesGpg = run.gpgAgent};
  if (settings.access.writable) (run.direct ? charter.writable : charter.landing) = {project};
  for (const RunSettings::Mount& share : run.mounts) {
    charter.shown.push_back(share.path);
    if (!share.writable || settings.readonly) continue;
    // Whether it holds a repository, and so is staged, only a look inside can tell.
    for (auto* list : {&charter.projects, &charter.landing, &charter.writable}) {
      list->push_back(share.path);
    }
  }
  if (const char* socket = getenv("SSH_AUTH_SOCK"); socket != nullptr && run.sshAgent) {
    charter.shown.emplace_back(socket);
  }
  if (!run.image.empty()) charter.shown.push_back(ImageReference::parse(run.image).file);
  if (!run.dockerfile.empty()) {
    std::error_code missing;
    charter.projects.push_back(std::filesystem::canonical(run.dockerfile, missing).parent_path());
    charter.shown.push_back(charter.projects.back());
  }
  presentCharter(charter);
}

}  // namespace supervisor
