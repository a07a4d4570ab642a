#include "supervisor/run/image/build.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ipc/digest.h"
#include "ipc/exec.h"
#include "policy/confine/bwrap.h"
#include "policy/text.h"
#include "policy/units.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/signals.h"
#include "supervisor/record/files.h"
#include "supervisor/run/image/workshop.h"
#include "supervisor/run/launch.h"
#include "supervisor/run/view/home.h"
#include "supervisor/settings/allowance.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

// A failed step has a status of its own, which tells it from a builder that did not start. With
// the guest's network, a step reaches the ports of --host-port too. Docker 20 must be asked for
// BuildKit; later ones use it if they can, and fail if they are asked and cannot.
constexpr int kStepFailed = 99;
constexpr const char* kBuildScript = R"(
case $(docker --version) in *'version 20.'*) export DOCKER_BUILDKIT=1 ;; esac
cd "$1" || exit
docker build --network host --file "./$2" --tag built . >&2 || exit 99
docker image prune --force >/dev/null
exec docker save built)";

// A rule goes by the project's root, which is not that of a context around the project.
void addExclusionsBelow(const Path& place, std::vector<std::string>& exclude) {
  for (const std::string& glob : std::vector(exclude)) {
    exclude.push_back(fmt::format(".{}/{}", allowanceFor(place.native()), glob));
  }
}

// A build gets the workspace's network rules, caps and hidden names, and none of its shares,
// secrets or credentials. As a workspace of its own it has its own disk, which is its cache.
Settings builderSettings(const Project& project, const Settings& all, const Path& dockerfile) {
  const RunSettings& run = all.run;
  const Path context = dockerfile.parent_path();
  Settings builder = all;
  builder.dir = project.root;
  if (!isWithin(context, project.root)) {
    builder.dir = context;
    builder.access.allow.clear();
    if (isWithin(project.root, context)) {
      addExclusionsBelow(project.root.lexically_relative(context), builder.access.exclude);
    }
  }
  // No --stage has a dot, so no agent has written in this one.
  builder.stage = "dockerfile." + keyOfWorkspace(project, run);
  builder.access.writable = false;
  builder.enclosure.runtime = Runtime::Vm;
  builder.run = {
      .command = {"/bin/sh", "-c", kBuildScript, "build", context, dockerfile.filename()},
      .workspace = "build of " + keyOfWorkspace(project, run),
      .docker = true,
      .maxDisk = run.maxDisk,
      .toolchains = false,
      .caches = false,
      .network = run.network,
      .allowHosts = run.allowHosts,
      .allowNetworks = run.allowNetworks,
      .hostPorts = run.hostPorts,
      .variables = {"PATH=/usr/bin:/usr/local/bin:/bin", "BUILDKIT_PROGRESS=plain"},
      .caBundle = run.caBundle};
  return builder;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the copy must die rather than unwind into its caller.
[[noreturn]] void becomeBuilder(const Settings& builder, int output, pid_t original) noexcept {
  try {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != original) _exit(kFailure);
    ipc::check(dup2(output, STDOUT_FILENO), "dup2");
    ipc::check(dup2(ipc::check(open("/dev/null", O_RDONLY), "/dev/null"), STDIN_FILENO), "dup2");
    keepOnly({});
    maskSignals(SIG_UNBLOCK, {SIGINT, SIGTERM, SIGQUIT});
    // A service is not ready merely because its build has begun.
    unsetenv("NOTIFY_SOCKET");
    _exit(runCommandInside(builder));
  } catch (const std::exception& error) {
    showError(error.what());
    _exit(kFailure);
  }
}

/// A run whose standard output is the image.
class Builder {
 public:
  explicit Builder(const Settings& settings) : maxBytes_(settings.run.maxDisk) {
    auto [reading, writing] = ipc::makePipe();
    const pid_t original = getpid();
    process_ = forkWithLine();
    if (process_ == 0) becomeBuilder(settings, writing.get(), original);
    output_ = std::move(reading);
  }
  Builder(const Builder&) = delete;

  // It gets a moment to close its log. A guest that has been taken over would ignore the signal.
  ~Builder() {
    if (process_ == 0) return;
    output_ = {};
    const ipc::Fd handle(static_cast<int>(syscall(SYS_pidfd_open, process_, 0)));
    pollfd ended{.fd = handle.get(), .events = POLLIN};
    kill(process_, SIGTERM);
    if (poll(&ended, 1, kMillisecondsToLeave) <= 0) kill(process_, SIGKILL);
    awaitEnd();
  }

  void deliver(const Path& archive, const Workshop& workshop) {
    const ipc::Fd file = openIn(AT_FDCWD, archive.native(), O_WRONLY | O_CREAT | O_EXCL);
    uint64_t size = 0;
    for (ssize_t count = 1; count > 0; size += count) {
      if (size > maxBytes_) throw workshop.tooLarge();
      while (!workshop.awaitInput(output_.get(), std::chrono::hours(1))) {
      }
      count = ipc::check(splice(output_.get(), nullptr, file.get(), nullptr, kChunk, 0),
                         "cannot store what was built");
    }
    const int status = awaitEnd();
    if (status == kStepFailed) throw std::runtime_error("the build failed, as shown above");
    if (status != 0) throw std::runtime_error("the builder " + policy::describeExit(status));
  }

 private:
  static constexpr size_t kChunk = size_t{1} << 20;
  static constexpr int kMillisecondsToLeave = 5000;

  int awaitEnd() {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(process_, &status, 0));
    process_ = 0;
    return ipc::exitStatusOf(status);
  }

  uint64_t maxBytes_;
  pid_t process_ = 0;
  ipc::Fd output_;
};

// Builds of one workspace share a disk, and the second may find that there is nothing left to do.
ipc::Fd awaitTurnToBuild(const Settings& builder) {
  const Path folder = versionedFolder(Path("workspaces") / keyOfName(builder.run.workspace));
  ipc::Fd lock = openIn(AT_FDCWD, (folder / "build-lock").native(), O_RDWR | O_CREAT);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  std::fputs("Waiting for another build of this workspace\n", stderr);
  ipc::check(flock(lock.get(), LOCK_EX), "cannot lock " + folder.native());
  return lock;
}

}  // namespace

Image buildImage(const Project& project, const Settings& settings) try {
  const Path dockerfile = findImageSource(settings.run.dockerfile, project, settings.run);
  if (!hasType(dockerfile, S_IFREG)) throw std::runtime_error("it is not a regular file");
  const Settings builder = builderSettings(project, settings, dockerfile);
  const ipc::Fd turn = awaitTurnToBuild(builder);
  Workshop workshop(project, settings.run.maxDisk);

  const std::string name = fmt::format("{} {}", builder.run.workspace, dockerfile.native());
  // The rules decide what the stage, and so the context, holds of those files.
  const std::string inputs =
      ipc::sha256Hex(fmt::format("{} {:?} {:?}", workshop.survey(dockerfile),
                                 fmt::to_string(fmt::join(builder.access.exclude, "\n")),
                                 fmt::to_string(fmt::join(builder.access.allow, "\n"))));
  const std::optional<ImageName> last = ImageName::recall(name);
  if (last && last->builtFrom == inputs) {
    if (auto stored = StoredImage::find(last->key)) return {dockerfile, std::move(*stored)};
  }

  workshop.requireTools();
  fmt::print(stderr, "Building {}\n", policy::escapeForTerminal(dockerfile.native()));
  const Path archive = workshop.reserve();
  Builder(builder).deliver(archive, workshop);
  Image image = Image::load(workshop, {.transport = "docker-archive", .file = archive}, project,
                            settings, dockerfile);
  ImageName{image.stored.key(), inputs}.remember(name);
  if (last && last->key != image.stored.key()) {
    showWarning("the image has changed, and the new one lacks what was installed in the old");
    StoredImage::removeIfOrphaned(last->key);
  }
  return image;
} catch (const std::runtime_error& error) {
  throw std::runtime_error(
      fmt::format("cannot build {}: {}", settings.run.dockerfile, error.what()));
}

}  // namespace supervisor
