#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "ipc/bytes.h"
#include "ipc/exec.h"
#include "policy/text.h"
#include "supervisor/run/init/machine/machine.h"
#include "supervisor/run/vm/wiring.h"

namespace init {
namespace {

constexpr const char* kDiskDevice = "/dev/vda";
constexpr const char* kDiskFolder = "/run/vm/disk";
constexpr const char* kEngineLog = "/run/vm/docker.log";
constexpr const char* kEnginePath =
    "/run/vm/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
constexpr sockaddr_un kEngineSocket{AF_UNIX, "/run/docker.sock"};
constexpr const char* kRuntimeSocket = "/run/containerd/containerd.sock";
constexpr std::chrono::minutes kTimeForEngine{5};

constexpr int kNoSuchProgram = 127;

pid_t startLogged(const std::vector<std::string>& words, std::vector<std::string> environment) {
  const pid_t child = ipc::check(fork(), "cannot start a process");
  if (child != 0) return child;
  const int log = open(kEngineLog, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) dup2(log, fd);
  setsid();
  setenv("PATH", kEnginePath, 1);
  for (std::string& variable : environment) putenv(variable.data());
  execvp(words.front().c_str(), ipc::pointersTo(words).data());
  _exit(kNoSuchProgram);
}

void mountDisk(std::string_view onHost) {
  constexpr unsigned long kResizeExt4 = _IOW('f', 16, uint64_t);
  constexpr uint64_t kBlockSize = 4096;
  waitpid(startLogged({"modprobe", "virtio_blk"}, {}), nullptr, 0);
  const ipc::Fd device(ipc::check(open(kDiskDevice, O_RDONLY | O_CLOEXEC),
                                  "the guest finds no disk; its kernel needs virtio_blk"));
  mkdir(kDiskFolder, 0755);
  // With the first two, the file takes no more of the host's room than is in use. The engine syncs
  // no layer, so without the third, an abort would leave it a lasting image of empty files.
  constexpr const char* kOptions = "discard,noinit_itable,nodelalloc";
  ipc::check(mount(kDiskDevice, kDiskFolder, "ext4", MS_NOATIME, kOptions),
             fmt::format("the disk cannot be mounted; remove {} for a new one", onHost));
  uint64_t size = 0;
  ipc::check(ioctl(device.get(), BLKGETSIZE64, &size), kDiskDevice);
  size /= kBlockSize;
  // If that fails, it only stays as small as it was.
  ioctl(ipc::Fd(open(kDiskFolder, O_RDONLY | O_CLOEXEC)).get(), kResizeExt4, &size);
}

// It listens long before it answers.
bool engineAnswers() {
  constexpr std::string_view kPing = "GET /_ping HTTP/1.0\r\n\r\n";
  const ipc::Fd engine(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  pollfd answer{.fd = engine.get(), .events = POLLIN};
  char first = 0;
  return connect(answer.fd, reinterpret_cast<const sockaddr*>(&kEngineSocket),
                 sizeof kEngineSocket) == 0 &&
         send(answer.fd, kPing.data(), kPing.size(), MSG_NOSIGNAL) > 0 &&
         poll(&answer, 1, 10'000) > 0 && read(answer.fd, &first, 1) == 1;
}

std::string lastWordsOfEngine() {
  const ipc::Fd log(open(kEngineLog, O_RDONLY | O_CLOEXEC));
  const std::string all = ipc::readAll(log.get(), size_t{1} << 20, kEngineLog);
  const std::string_view text = policy::trim(all);
  return std::string(text.substr(text.rfind('\n') + 1));
}

void startAndAwait(const std::vector<std::string>& words, Plan plan, bool (*isUp)()) {
  const pid_t daemon = startLogged(words, ipc::copy(plan.getEngine().getEnvironment()));
  const auto deadline = std::chrono::steady_clock::now() + kTimeForEngine;
  for (int status = 0; !isUp(); poll(nullptr, 0, 100)) {
    const bool hasEnded = waitpid(daemon, &status, WNOHANG) == daemon;
    if (hasEnded && WIFEXITED(status) && WEXITSTATUS(status) == kNoSuchProgram) {
      throw std::runtime_error(fmt::format(
          "--docker finds no {} in the VM; install Docker on the host, or in the image if there is "
          "one (on Debian and Ubuntu: apt install docker.io)",
          words.front()));
    }
    if (hasEnded || std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(words.front() + " did not start: " + lastWordsOfEngine());
    }
  }
}

// dockerd would start it too, but gives it only 15 seconds, which emulation may need twice over.
void startContainerd(Plan plan) {
  constexpr const char* kSettings = "/run/vm/containerd.toml";
  const ipc::Fd file(ipc::check(open(kSettings, O_WRONLY | O_CREAT | O_CLOEXEC, 0644), kSettings));
  ipc::writeAll(file.get(), "version = 2\ndisabled_plugins = ['io.containerd.grpc.v1.cri']\n",
                kSettings);
  startAndAwait(
      {"containerd", "--config", kSettings, "--root", fmt::format("{}/containerd", kDiskFolder)},
      plan, [] { return access(kRuntimeSocket, F_OK) == 0; });
}

}  // namespace

void startEngine(Plan plan) {
  mountDisk(ipc::view(plan.getEngine().getDisk()));
  startContainerd(plan);
  startAndAwait({"dockerd", fmt::format("--host=unix://{}", kEngineSocket.sun_path),
                 fmt::format("--containerd={}", kRuntimeSocket),
                 fmt::format("--data-root={}/docker", kDiskFolder), "--exec-root=/run/docker",
                 "--pidfile=/run/docker.pid", fmt::format("--group={}", plan.getGroup())},
                plan, engineAnswers);
}

}  // namespace init
