#include "supervisor/run/image/workshop.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include "ipc/bytes.h"
#include "policy/units.h"
#include "supervisor/helpers/child.h"
#include "supervisor/helpers/signals.h"
#include "supervisor/helpers/vetting.h"
#include "supervisor/record/trees.h"
#include "supervisor/run/image/registry_login.h"
#include "supervisor/settings/progress_line.h"
#include "supervisor/settings/upstream.h"

namespace supervisor {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* kImageSource = "/source";
constexpr std::chrono::seconds kLongestStall = 2min;

// Where an earlier run may have written.
std::vector<Path> exposedFolders(const Project& project, const RunSettings& run) {
  std::vector<Path> exposed = {project.root, stateFolder()};
  for (const RunSettings::Mount& share : run.mounts) {
    if (share.writable) exposed.push_back(follow(share.path).end);
  }
  return exposed;
}

uint64_t measureGrowing(const Path& folder, uint64_t before) try {
  return folder.empty() ? 0 : measureTree(AT_FDCWD, folder);
} catch (const std::system_error&) {
  // A folder was removed while it was listed.
  return before;
}

}  // namespace

Path findImageSource(const std::string& given, const Project& project, const RunSettings& run) {
  const Trail trail = follow(given);
  if (!trail.exists) throw std::runtime_error("it does not exist");
  if (isWithin(trail.end, project.root)) return trail.end;
  for (const Path& folder : exposedFolders(project, run)) {
    for (const Trail::Link& link : trail.links) {
      if (!isWithin(link.place, folder)) continue;
      throw std::runtime_error(
          fmt::format("{} is a link, and a sandbox may have planted it; name the real file",
                      link.place.native()));
    }
  }
  return trail.end;
}

Workshop::Access Workshop::Access::to(const ImageReference& image, const Project& project,
                                      const Settings& settings) {
  if (image.isFile()) {
    const Path file = findImageSource(image.file, project, settings.run);
    return {.mounts = {{Mount::ReadOnly, kImageSource, file}}};
  }
  const HostInput host(exposedFolders(project, settings.run));
  Access access{.mounts = {{Mount::Text, "/login.json", registryLogin(image, host)}},
                .variables = {"REGISTRY_AUTH_FILE=/login.json"}};
  // As with Docker, only a registry on this machine may go without TLS.
  if (image.isOnLoopback()) {
    access.mounts.push_back(
        {Mount::Text, "/etc/containers/registries.conf",
         fmt::format("[[registry]]\nlocation = '{}'\ninsecure = true\n", image.registry)});
  }
  if (const std::string& bundle = settings.run.caBundle; !bundle.empty()) {
    access.mounts.push_back({Mount::Text, "/etc/ssl/certs/added.pem", host.read(bundle)});
  }
  if (const Upstream upstream = Upstream::of(settings); !upstream.url.empty()) {
    access.variables.push_back("HTTPS_PROXY=" + upstream.url);
    access.variables.push_back("NO_PROXY=" + upstream.noProxy);
  }
  return access;
}

Workshop::Postponement::Postponement() {
  sigprocmask(SIG_BLOCK, nullptr, &before_);
  fd_ = divertSignals({SIGINT, SIGTERM, SIGQUIT});
}

bool Workshop::awaitInput(int descriptor, std::chrono::milliseconds time) const {
  pollfd events[] = {{.fd = signals_.fd(), .events = POLLIN}, {.fd = descriptor, .events = POLLIN}};
  ipc::check(TEMP_FAILURE_RETRY(poll(events, 2, static_cast<int>(time.count()))), "poll");
  if (events[0].revents != 0) throw std::runtime_error("it was interrupted");
  return events[1].revents != 0;
}

std::runtime_error Workshop::tooLarge() const {
  return std::runtime_error(fmt::format("it is larger than {}; --max-disk raises that limit",
                                        policy::formatSize(maxBytes_)));
}

bool Workshop::wasInterrupted() const {
  pollfd pending{.fd = signals_.fd(), .events = POLLIN};
  return poll(&pending, 1, 0) > 0;
}

void Workshop::requireTool(std::string_view name) const {
  if (policy::findOnPath(name, distrustFor(project_))) return;
  throw std::runtime_error(fmt::format(
      "{} is not on the PATH (on Debian and Ubuntu: sudo apt install skopeo umoci)", name));
}

void Workshop::requireTools() const {
  for (const char* name : {"skopeo", "umoci"}) requireTool(name);
}

Path Workshop::makeFolder() {
  Path folder = scratch_.reserve();
  makeFolders(scratch_.folder(), folder.filename());
  return folder;
}

Workshop::Step Workshop::stepWithSkopeo(const ImageReference& image, const Access& access,
                                        std::chrono::seconds patience) {
  requireTool("skopeo");
  Step step{.sandbox = {.project = project_, .tools = {"skopeo"}},
            .folder = makeFolder(),
            .patience = image.isFile() ? 0s : patience};
  if (!image.isFile()) shareInternet(step.sandbox);
  std::ranges::copy(access.mounts, std::back_inserter(step.sandbox.mounts));
  step.sandbox.mounts.push_back({Mount::Writable, ipc::IMAGER_DOWNLOAD->cStr(), step.folder});
  return step;
}

std::string Workshop::resolve(const ImageReference& image, const Access& access,
                              std::chrono::seconds patience) {
  Step step = stepWithSkopeo(image, access, patience);
  step.fill = [&](auto order) { order.setResolve(ipc::bytes(image.forSkopeo(kImageSource))); };
  std::string digest = take(std::move(step), access.variables);
  if (!isDigest(digest)) throw std::runtime_error("jailbox-imager broke the protocol: no digest");
  return digest;
}

StoredImage Workshop::fetch(const ImageReference& image, const Access& access,
                            const std::string& key, const std::string& name) {
  requireTool("umoci");
  Step fetching = stepWithSkopeo(image, access, kLongestStall);
  fetching.fill = [&](auto order) { order.setFetch(ipc::bytes(image.forSkopeo(kImageSource))); };
  fetching.doing = "Fetching";
  const Path download = fetching.folder;
  take(std::move(fetching), access.variables);

  // This one has no network and no login.
  const Path output = makeFolder();
  const std::string variables =
      take({.sandbox = {.project = project_,
                        .mounts = {{Mount::ReadOnly, ipc::IMAGER_DOWNLOAD->cStr(), download},
                                   {Mount::Writable, ipc::IMAGER_OUTPUT->cStr(), output}},
                        .tools = {"umoci"}},
            .fill = [](auto order) { order.setUnpack(); },
            .folder = output,
            .doing = "Unpacking"});
  removeTree(scratch_.folder(), download.filename());
  if (!hasType(output / "root", S_IFDIR)) {
    throw std::runtime_error("jailbox-imager broke the protocol: it has unpacked no folder");
  }
  return StoredImage::adopt(key, output / "root", scratch_.reserve(), name, variables);
}

std::string Workshop::survey(const Path& dockerfile) {
  const Mount context{Mount::ReadOnly, ipc::IMAGER_CONTEXT->cStr(), dockerfile.parent_path()};
  return take({.sandbox = {.project = project_, .mounts = {context}}, .fill = [&](auto order) {
                 order.setSurvey(ipc::bytes(dockerfile.filename().native()));
               }});
}

std::string Workshop::take(Step step, const std::vector<std::string>& variables) {
  step.sandbox.mounts.insert(step.sandbox.mounts.end(),
                             {{Mount::Devices, "/dev"}, {Mount::Memory, "/tmp"}});
  Child imager({"imager", step.sandbox});
  ipc::Draft<ipc::ToImager> order;
  ipc::fill(order->initVariables(ipc::count(variables)), variables);
  order->setMaxBytes(maxBytes_);
  step.fill(*order);
  imager.sendSetup(order);
  watch(step, imager.channel().fd());
  const ipc::Frame frame = imager.receiveFirst();
  const auto reply = frame.as<ipc::FromImager>();
  try {
    requireWellTyped(reply);
  } catch (const ipc::ProtocolError& error) {
    throw imager.failure(error.what());
  }
  if (reply.isAnswer()) return ipc::copy(reply.getAnswer());
  throw reply.isFailed() ? std::runtime_error(ipc::copy(reply.getFailed()))
                         : imager.failure("it gave no answer");
}

// The imager refuses what admits to being too large. This stops what does not.
void Workshop::watch(const Step& step, int channel) const {
  ProgressLine line;
  uint64_t size = 0;
  Clock::time_point lastChange = Clock::now();
  for (std::chrono::milliseconds pause = 100ms; !awaitInput(channel, pause);) {
    const Clock::time_point now = Clock::now();
    const uint64_t before = std::exchange(size, measureGrowing(step.folder, size));
    // Measuring a large tree takes a while, and is to take a tenth of the time at most.
    pause = 100ms + std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - now) * 10;
    if (size != before) lastChange = now;
    if (size > maxBytes_) throw tooLarge();
    if (step.patience > 0s && now - lastChange > step.patience) {
      throw std::runtime_error("the registry has sent nothing for " +
                               policy::formatDuration(step.patience));
    }
    if (step.doing.empty()) continue;
    line.show(fmt::format("{} the image: {}", step.doing, policy::formatSize(size)));
  }
}

}  // namespace supervisor
