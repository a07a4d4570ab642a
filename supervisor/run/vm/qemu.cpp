#include "supervisor/run/vm/qemu.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "ipc/digest.h"
#include "policy/budget.h"
#include "policy/units.h"
#include "supervisor/helpers/cgroup_site.h"
#include "supervisor/helpers/process.h"
#include "supervisor/record/files.h"
#include "supervisor/run/vm/initramfs.h"
#include "supervisor/run/vm/wiring.h"

namespace supervisor {
namespace {

using namespace std::chrono_literals;
using policy::kMiB;

constexpr const char* kQemu = "qemu-system-x86_64";
constexpr uint64_t kLeastGuestMemory = 256 * kMiB;
constexpr uint64_t kUsualGuestMemory = 4096 * kMiB;
constexpr uint64_t kUsualGuestCores = 8;
// KVM takes a fraction of a second. Nested, it may be slower than emulation, or hang.
constexpr int kMillisecondsForKvm = 3000;

// A panic or a reboot ends QEMU. No device needs bounce buffers, which are slow to clear.
constexpr const char* kKernelOptions =
    "console=ttyS0 quiet panic=-1 reboot=t no_timer_check cryptomgr.notests swiotlb=noforce";

// Code at a new address must be translated anew, which doubles the time to start a program. The
// guest's kernel is no wall, since anybody in it may become root.
constexpr const char* kEmulatedKernelOptions =
    "tsc=reliable norandmaps nokaslr rodata=off init_on_alloc=0 mitigations=off";

#ifdef __x86_64__
constexpr bool kHasMicrovm = true;
uint64_t readCycleCounter() {
  return __builtin_ia32_rdtsc();
}
#else
constexpr bool kHasMicrovm = false;
uint64_t readCycleCounter() {
  return 0;
}
#endif

// An emulated guest reads the host's counter, and has no steady timer to measure it by.
uint64_t cyclesPerMillisecond() {
  using Clock = std::chrono::steady_clock;
  const auto sample = [] {
    for (auto allowed = 1us;; allowed *= 2) {
      const Clock::time_point time = Clock::now();
      const uint64_t cycles = readCycleCounter();
      if (Clock::now() - time < allowed) return std::pair(time, cycles);
    }
  };
  const auto [start, first] = sample();
  std::this_thread::sleep_for(5ms);
  const auto [end, last] = sample();
  return static_cast<uint64_t>(static_cast<double>(last - first) /
                               std::chrono::duration<double, std::milli>(end - start).count());
}

Path requireQemu(const Project& project) {
  if (!kHasMicrovm) throw std::runtime_error("--runtime vm needs an x86-64 machine");
  if (const auto found = policy::findOnPath(kQemu, distrustFor(project))) return follow(*found).end;
  throw std::runtime_error(fmt::format(
      "a VM needs QEMU, and {} is not on the PATH; install it (on Debian and Ubuntu: sudo apt "
      "install qemu-system-x86)",
      kQemu));
}

uint64_t memoryOfGuest(const Resources& caps) {
  if (caps.memory != 0 && caps.memory < kLeastGuestMemory) {
    throw std::runtime_error(
        fmt::format("a VM needs {} of memory; raise --max-memory or max_memory",
                    policy::formatSize(kLeastGuestMemory)));
  }
  const uint64_t ofHost = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const uint64_t usual = std::clamp(ofHost / 2, kLeastGuestMemory, kUsualGuestMemory);
  return (caps.memory == 0 ? usual : std::min(caps.memory, ofHost)) / kMiB * kMiB;
}

uint64_t coresOfGuest(const Resources& caps) {
  cpu_set_t usable;
  ipc::check(sched_getaffinity(0, sizeof usable, &usable), "cannot count the processors");
  const uint64_t wanted = caps.cpuPercent == 0 ? kUsualGuestCores : (caps.cpuPercent + 99) / 100;
  return std::min<uint64_t>({wanted, static_cast<uint64_t>(CPU_COUNT(&usable)), UINT8_MAX});
}

}  // namespace

Qemu::Qemu(const Project& project, const std::string& chosenKernel, const Resources& caps)
    : project_(project),
      memory_(memoryOfGuest(caps)),
      cores_(coresOfGuest(caps)),
      program_(requireQemu(project)),
      kernel_(Kernel::find(chosenKernel, project)),
      initramfs_(initramfsFor(kernel_)) {
  // Until this is set, the sandbox and the command are those for KVM.
  whyEmulated_ = troubleWithKvm();
}

std::string Qemu::troubleWithKvm() const {
  if (access("/dev/kvm", R_OK | W_OK) != 0) {
    return errno == ENOENT ? "this machine has no /dev/kvm" : "you may not use /dev/kvm";
  }
  // A trial on a busy day may fail for lack of time, so none counts for longer.
  const std::string circumstances =
      ipc::sha256Hex(fmt::format("{} {} {} {}", bootOfHost(), program_.native(), kernel_.release,
                                 std::chrono::milliseconds(policy::nowMs()) / 24h));
  const Path cache = vmCacheFolder();
  const std::string known = readPlainFile(cache / "kvm").value_or("");
  if (known.starts_with(circumstances)) return known.substr(circumstances.size());
  std::string trouble = bootsWithKvm() ? "" : "KVM did not boot a guest";
  replaceFile(openIn(AT_FDCWD, cache.native(), O_PATH).get(), "kvm",
              bytesOf(circumstances + trouble));
  return trouble;
}

bool Qemu::bootsWithKvm() const {
  auto [console, theirs] = ipc::makeSocketPair();
  Sandbox trial = sandbox({});
  trial.pass(theirs.get());
  std::vector<std::string> words = bareCommand("");
  words.insert(words.begin(), "trial");
  const Process qemu(orderFor("vm", std::move(words), std::move(trial),
                              {Process::kNothing, Process::kNothing, Process::kNothing}));
  theirs = {};
  pollfd ended{.fd = console.get(), .events = POLLRDHUP};
  return poll(&ended, 1, kMillisecondsForKvm) > 0 &&
         ipc::readAll(console.get(), kMiB, "the console").find(vm::kSignOfLife) !=
             std::string::npos;
}

std::string Qemu::describe() const {
  return fmt::format("{}; {}, {}, Linux {}",
                     whyEmulated_.empty() ? "KVM" : "emulated, which is slow: " + whyEmulated_,
                     policy::formatCount(cores_, "core"), policy::formatSize(memory_),
                     kernel_.release);
}

// QEMU looks for its firmware and its modules from where its program is.
Sandbox Qemu::sandbox(const Path& disk) const {
  Sandbox sandbox{project_};
  const Path shared = program_.parent_path().parent_path() / "share";
  sandbox.mounts.insert(sandbox.mounts.end(),
                        {{Mount::ReadOnly, Path("/bin") / kQemu, program_},
                         {Mount::ReadOnlyIfPresent, "/share/qemu", shared / "qemu"},
                         {Mount::ReadOnlyIfPresent, "/share/seabios", shared / "seabios"},
                         {Mount::ReadOnly, "/kernel", kernel_.image},
                         {Mount::ReadOnly, "/initramfs", initramfs_}});
  if (whyEmulated_.empty()) sandbox.mounts.push_back({Mount::Device, "/dev/kvm", "/dev/kvm"});
  if (!disk.empty()) sandbox.mounts.push_back({Mount::Writable, vm::kDiskFile, disk});
  return sandbox;
}

std::vector<std::string> Qemu::bareCommand(std::string_view forInit) const {
  const bool hasKvm = whyEmulated_.empty();
  const std::string more =
      hasKvm ? ""
             : fmt::format(" tsc_early_khz={} {}", cyclesPerMillisecond(), kEmulatedKernelOptions);
  // clang-format off
  return {
      kQemu, "-nodefaults", "-no-user-config", "-no-reboot",
      "-display", "none",
      "-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
      "-L", "/share/qemu",
      "-L", "/share/seabios",
      "-machine", "microvm,acpi=on,rtc=on,pcie=off,memory-backend=memory",
      "-accel", hasKvm ? "kvm" : "tcg,tb-size=128",
      "-cpu", hasKvm ? "host" : "max,la57=off",
      "-smp", std::to_string(cores_),
      "-m", std::to_string(memory_ / kMiB),
      // virtiofsd maps it too.
      "-object", fmt::format("memory-backend-memfd,id=memory,share=on,size={}", memory_),
      "-kernel", "/kernel",
      "-initrd", "/initramfs",
      "-append", fmt::format("{}{} -- {}", kKernelOptions, more, forInit),
      "-chardev", fmt::format("socket,id=console,fd={}", int{vm::kConsole}),
      "-serial", "chardev:console",
  };
  // clang-format on
}

std::vector<std::string> Qemu::command(bool hasDisk) const {
  std::vector<std::string> words = bareCommand(kVmCommandFile);
  const auto add = [&](const char* option, std::string value) {
    words.insert(words.end(), {option, std::move(value)});
  };
  const auto addSocket = [&](int descriptor, const std::string& device) {
    add("-chardev", fmt::format("socket,id=s{0},fd={0}", descriptor));
    add("-device", fmt::format("{},chardev=s{}", device, descriptor));
  };
  const auto addPort = [&](int descriptor, int port) {
    addSocket(descriptor, fmt::format("virtserialport,nr={}", port));
  };
  add("-global", "virtio-mmio.force-legacy=false");
  add("-device", fmt::format("virtio-serial-device,max_ports={}", vm::kPulsePort + 1));
  addPort(vm::kChannel, vm::kChannelPort);
  addPort(vm::kTunnels, vm::kTunnelPort);
  addPort(vm::kPulse, vm::kPulsePort);
  addSocket(vm::kRootFiles, fmt::format("vhost-user-fs-device,tag={}", vm::kRootTag));
  addSocket(vm::kLiveFiles, fmt::format("vhost-user-fs-device,tag={}", vm::kLiveTag));
  add("-netdev", fmt::format("dgram,id=cable,local.type=fd,local.str={}", int{vm::kCable}));
  add("-device", "virtio-net-device,netdev=cable");
  if (!hasDisk) return words;
  // Raw, so that nothing in the file is ever taken for a format that names other files.
  add("-drive", fmt::format("id=disk,if=none,format=raw,discard=unmap,file={}", vm::kDiskFile));
  add("-device", "virtio-blk-device,drive=disk");
  return words;
}

}  // namespace supervisor
