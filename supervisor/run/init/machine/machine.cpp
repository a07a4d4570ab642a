#include "supervisor/run/init/machine/machine.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "ipc/bytes.h"
#include "ipc/channel.h"
#include "ipc/exec.h"
#include "ipc/loopback.h"
#include "ipc/tunnels.h"
#include "policy/confine/bwrap.h"
#include "policy/confine/evidence.h"
#include "policy/text.h"
#include "supervisor/run/vm/wiring.h"

namespace init {
namespace {

using Entrances = std::vector<std::pair<ipc::Fd, ipc::Tunnels::Door>>;

// The driver learns of each port, and then that the host is behind it, in its own time.
ipc::Fd openPort(vm::Port port) {
  for (int waited = 0; waited < 30'000; ++waited, poll(nullptr, 0, 1)) {
    for (int device = 0; device < 8; ++device) {
      const std::string path = fmt::format("/dev/vport{}p{}", device, int{port});
      ipc::Fd file(open(path.c_str(), O_RDWR | O_CLOEXEC));
      if (!file) continue;
      for (pollfd state{.fd = file.get()}; poll(&state, 1, 0) > 0;) poll(nullptr, 0, 1);
      return file;
    }
  }
  throw std::runtime_error("the guest finds no port to the host; its kernel needs virtio_console");
}

void requireOwnKernel(Plan plan) {
  constexpr const char* kFile = "/proc/sys/kernel/random/boot_id";
  const ipc::Fd file(ipc::check(open(kFile, O_RDONLY | O_CLOEXEC), kFile));
  if (policy::trim(ipc::readAll(file.get(), 64, kFile)) == ipc::view(plan.getHostBoot())) {
    policy::throwBreach("it runs on the host's kernel");
  }
}

Entrances listenForHost(Plan plan) {
  Entrances entrances;
  for (const uint16_t port : plan.getHostPorts()) {
    for (ipc::Fd& it : ipc::listenOnLoopback(port)) entrances.emplace_back(std::move(it), port);
  }
  ipc::Tunnels::Door door = ipc::Tunnels::kFirstSocket;
  for (const std::string& path : ipc::copy(plan.getSockets())) {
    entrances.emplace_back(listenInPlaceOf(path), door++);
  }
  return entrances;
}

// In a namespace of its own, the keeper can end all that the command has started, and nothing else.
pid_t forkFirstProcess() {
  const ipc::Fd own(open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC));
  ipc::check(unshare(CLONE_NEWPID), "cannot make a PID namespace");
  const pid_t child = ipc::check(fork(), "cannot start a process");
  if (child != 0) {
    ipc::check(setns(own.get(), CLONE_NEWPID), "setns");
    return child;
  }
  ipc::check(unshare(CLONE_NEWNS), "cannot make a mount namespace");
  ipc::check(mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr), "/proc");
  return 0;
}

void capTasks(uint64_t tasks) {
  const std::string top = "/sys/fs/cgroup/";
  writeKernelFile(top + "cgroup.subtree_control", "+pids");
  ipc::check(mkdir((top + "command").c_str(), 0755), "cannot make a cgroup in the VM");
  writeKernelFile(top + "command/pids.max", std::to_string(tasks));
  writeKernelFile(top + "command/cgroup.procs", "0");
}

void becomeKeeper(Plan plan) {
  if (plan.getMaxTasks() != 0) capTasks(plan.getMaxTasks());
  ipc::check(dup2(openPort(vm::kChannelPort).get(), STDIN_FILENO), "dup2");
  if (setgroups(0, nullptr) != 0 || setgid(plan.getGroup()) != 0 || setuid(plan.getUser()) != 0) {
    ipc::throwErrno("cannot become the user");
  }
}

void reapUntilKeeperFails(ipc::Watch& watch, int signals, pid_t keeper) {
  signalfd_siginfo info{};
  while (read(signals, &info, sizeof info) > 0) {
  }
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    // After a good end, its last words may still be on their way, and the host ends the VM.
    if (child != keeper || status == 0) continue;
    throw std::runtime_error("jailbox-init " + policy::describeExit(ipc::exitStatusOf(status)));
  }
  watch.onceReadable([&watch, signals, keeper] { reapUntilKeeperFails(watch, signals, keeper); });
}

void serveMachine(ipc::Fd host, Entrances entrances, pid_t keeper) {
  signal(SIGPIPE, SIG_IGN);
  sigset_t childEnded;
  sigemptyset(&childEnded);
  sigaddset(&childEnded, SIGCHLD);
  sigprocmask(SIG_BLOCK, &childEnded, nullptr);
  const ipc::Fd signals(ipc::check(signalfd(-1, &childEnded, SFD_NONBLOCK), "signalfd"));

  ipc::Loop loop;
  ipc::Watch children(loop, signals.get());
  reapUntilKeeperFails(children, signals.get(), keeper);
  ipc::Tunnels tunnels(loop, std::move(host), ipc::Tunnels::Side::Guest, [](auto port) {
    return ipc::connectToLoopback(static_cast<uint16_t>(port));
  });
  for (auto& [listener, door] : entrances) tunnels.serve(std::move(listener), door);
  loop.run();
}

// Returns only in the keeper.
void runMachine() {
  umask(022);
  mountKernelFiles();
  ipc::Channel host(openPort(vm::kTunnelPort), ipc::kSmallFrame);
  const ipc::Frame first = host.receive().value();
  const Plan plan = first.as<ipc::MachinePlan>();
  requireOwnKernel(plan);
  const rlimit files{1024, 512 << 10};  // As systemd has them.
  ipc::check(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
  startTender(openPort(vm::kPulsePort), plan);
  mountPlaces(plan);
  bringUpNetwork();
  Entrances entrances = listenForHost(plan);
  if (plan.hasEngine()) startEngine(plan);
  const pid_t keeper = forkFirstProcess();
  if (keeper == 0) return becomeKeeper(plan);
  serveMachine(std::move(host).release(), std::move(entrances), keeper);
  throw std::runtime_error("the guest has lost its host");
}

}  // namespace

void enterMachine() try { runMachine(); } catch (const std::exception& error) {
  std::fputs(fmt::format("{}{}\n", vm::kLastWords, error.what()).c_str(), stderr);
  tcdrain(STDERR_FILENO);
  reboot(RB_AUTOBOOT);
  _exit(EXIT_FAILURE);
}

}  // namespace init
