#include "supervisor/run/vm/machine.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "ipc/bytes.h"
#include "policy/budget.h"
#include "policy/units.h"
#include "supervisor/helpers/cgroup_site.h"
#include "supervisor/helpers/crew.h"
#include "supervisor/helpers/own_scope.h"
#include "supervisor/helpers/signals.h"
#include "supervisor/run/network/aside.h"
#include "supervisor/run/vm/wiring.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

// For QEMU with its translated code, virtiofsd, and the host's cache of the files.
constexpr uint64_t kMemoryBesideGuest = 512 * policy::kMiB;
constexpr uint64_t kMostFilesOfServer = 1 << 20;

uint64_t filesOfServer() {
  rlimit limit{};
  ipc::check(getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  return std::min<uint64_t>(limit.rlim_max, kMostFilesOfServer);
}

// The last mount at a place is the one that shows.
const Mount* mountAt(const Sandbox& sandbox, const std::string& place) {
  const auto found = std::find_if(sandbox.mounts.rbegin(), sandbox.mounts.rend(),
                                  [&](const Mount& it) { return it.place == place; });
  return found == sandbox.mounts.rend() ? nullptr : &*found;
}

// All else is the system's programs, an image, or made for this run.
std::vector<std::string> placesThatMayChange(const Sandbox& sandbox) {
  constexpr std::string_view kSteady[] = {"/usr",   "/bin",   "/sbin",  "/lib",
                                          "/lib32", "/lib64", "/libx32"};
  std::set<Path> places;
  for (const Mount& it : sandbox.mounts) {
    if (it.kind == Mount::Memory) {
      std::erase_if(places, [&](const Path& buried) { return isWithin(buried, it.place); });
    }
    const bool isSteady = std::ranges::count(kSteady, it.place) > 0 ||
                          it.place == vm::kModuleFolder || isWithin(it.place, "/etc");
    if (it.kind == Mount::Writable ? it.place != "/" : it.kind == Mount::ReadOnly && !isSteady) {
      places.insert(it.place);
    }
  }
  // A folder sorts just before all that it holds.
  std::vector<std::string> outermost;
  for (const Path& place : places) {
    if (outermost.empty() || !isWithin(place, outermost.back())) outermost.push_back(place);
  }
  return outermost;
}

// These signals are the command's, but there is none yet.
void awaitWordOrSignal(int channel) {
  const ipc::Fd signals = divertSignals({SIGINT, SIGTERM, SIGQUIT});
  pollfd either[] = {{channel, POLLIN}, {signals.get(), POLLIN}};
  ipc::check(TEMP_FAILURE_RETRY(poll(either, 2, -1)), "poll");
  if (either[0].revents == 0) throw std::runtime_error("the start was interrupted");
}

}  // namespace

std::optional<Cgroup> Machine::capOnHost(const Project& project, const Resources& caps) try {
  if (caps.memory == 0 && caps.cpuPercent == 0) return std::nullopt;
  return makeCgroup(project,
                    {caps.memory == 0 ? 0 : caps.memory + kMemoryBesideGuest, caps.cpuPercent, 0});
} catch (const std::runtime_error& error) {
  if (caps.cpuPercent % 100 != 0) {
    showWarning(std::string("without a cgroup, the VM gets whole cores: ") + error.what());
  }
  return std::nullopt;
}

Machine::Machine(const Project& project, const Settings& settings)
    : settings_(settings),
      qemu_(project, settings.enclosure.vmKernel, settings.enclosure.resources) {
  requireVirtiofsd(distrustFor(project));
  if (settings.run.docker) disk_.emplace(project, settings.run);
}

void Machine::furnish(Sandbox& sandbox, Interior& interior) const {
  if (const Path& modules = qemu_.kernel().modules; !modules.empty()) {
    sandbox.mounts.push_back({Mount::ReadOnly, vm::kModuleFolder, modules});
  }
  interior.environment["PATH"].insert(0, vm::kOwnPrograms + std::string(":"));
  if (!disk_ || sandbox.hasImage) return;
  if (mountAt(sandbox, "/var") == nullptr) {
    sandbox.mounts.push_back({Mount::Link, "/var/run", "../run"});
  }
  sandbox.mounts.push_back({Mount::Memory, "/etc/docker"});
  interior.writable.emplace_back("/etc/docker");
}

void Machine::describe(const Sandbox& files, const Interior& interior,
                       ipc::MachinePlan::Builder plan) const {
  std::vector<std::string> writable;
  std::vector<std::string> scratch;
  for (const std::string& place : interior.writable) {
    const Mount* mount = mountAt(files, place);
    if (mount == nullptr || mount->kind == Mount::Devices) continue;
    (mount->kind == Mount::Memory ? scratch : writable).push_back(place);
  }
  // A socket that lies in a shared folder is only a name to the guest.
  std::vector<std::string> sockets = interior.sockets;
  std::erase_if(sockets, [&](const std::string& place) {
    const Mount* mount = mountAt(files, place);
    return mount == nullptr || !hasType(mount->source, S_IFSOCK);
  });
  const std::vector<std::string> live = placesThatMayChange(files);
  ipc::fill(plan.initLive(ipc::count(live)), live);
  ipc::fill(plan.initWritable(ipc::count(writable)), writable);
  ipc::fill(plan.initScratch(ipc::count(scratch)), scratch);
  ipc::fill(plan.initSockets(ipc::count(sockets)), sockets);
  plan.setHostPorts({settings_.run.hostPorts.data(), settings_.run.hostPorts.size()});
  plan.setHostNetwork(ipc::bytes(std::filesystem::read_symlink("/proc/self/ns/net").native()));
  plan.setHostBoot(ipc::bytes(bootOfHost()));
  plan.setHasImage(files.hasImage);
  plan.setUser(files.hasImage ? 0 : getuid());
  plan.setGroup(files.hasImage ? 0 : getgid());
  plan.setMaxTasks(settings_.enclosure.resources.tasks);
  plan.setMaxFiles(filesOfServer());
  plan.setIsEmulated(!qemu_.whyEmulated().empty());
  if (!disk_) return;

  auto engine = plan.initEngine();
  engine.setDisk(ipc::bytes(disk_->file().parent_path().native()));
  const auto trusted = interior.environment.find("SSL_CERT_FILE");
  if (trusted == interior.environment.end()) return;
  ipc::fill(engine.initEnvironment(1), {trusted->first + '=' + trusted->second});
}

Child Machine::start(Child::Launch launch, const Interior& interior, const PlugIn& plugIn) {
  const auto lifeline = ipc::makeSocketPair();
  const auto tunnels = ipc::makeSocketPair();
  const auto cable = makePacketPair();

  ipc::Draft<ipc::MachinePlan> plan;
  describe(launch.sandbox, interior, *plan);
  auto descriptors = plan->initDescriptors();
  descriptors.setLifeline(launch.sandbox.pass(lifeline.first.get()));
  descriptors.setTunnels(launch.sandbox.pass(tunnels.first.get()));
  descriptors.setListeners(plugIn(launch.sandbox, cable.first));

  Child::Launch monitor{"vm", qemu_.sandbox(disk_ ? disk_->file() : Path()),
                        qemu_.command(disk_.has_value()), std::exchange(launch.cgroup, {})};
  monitor.arguments.insert(monitor.arguments.begin(), ipc::copy(plan->asReader().getHostNetwork()));
  monitor.sandbox.passed = {lifeline.second.get(), tunnels.second.get(), cable.second.get()};
  monitor.companion = std::make_unique<Child::Launch>(std::move(launch));

  Child child(std::move(monitor));
  // A long setup is taken only once the guest is up. jailbox-vm ends one that hangs.
  child.channel().setTimeout(std::chrono::minutes(10));
  files_.emplace(*child.companion());
  child.companion()->sendSetup(plan);
  return child;
}

void Machine::awaitBoot(Client<ipc::ToInit, ipc::FromInit>& init, std::vector<std::string>& walls) {
  Child& server = *init.child().companion();
  files_.value().grasp();
  const ipc::Frame ofServer = server.receiveFirst();
  const auto report = vetted<ipc::FromInit>(server, ofServer, Turn::GuestStarting);
  if (report.isFailed()) throw server.failure(ipc::view(report.getFailed()));
  const std::vector<std::string> ofFiles = ipc::copy(report.getReady().getWalls());
  if (std::ranges::count(ofFiles, "seccomp") == 0) throw server.failure("it is not confined");
  keepShared(walls, ofFiles);

  awaitWordOrSignal(init.child().channel().fd());
  const ipc::Frame ofGuest = init.receive(Turn::GuestStarting);
  const auto message = ofGuest.as<ipc::FromInit>();
  if (message.isFailed()) throw std::runtime_error(ipc::copy(message.getFailed()));
  if (ipc::copy(message.getReady().getWalls()) == std::vector<std::string>{"vm"}) {
    walls.emplace(walls.begin(), "vm");
  }
}

std::vector<Term> Machine::terms() const {
  std::vector<Term> terms = {{"VM", qemu_.describe()}};
  if (!disk_) return terms;
  terms.push_back(
      {"Docker", fmt::format("its own engine, with up to {} in {}",
                             policy::formatSize(settings_.run.maxDisk), disk_->file().native())});
  return terms;
}

}  // namespace supervisor
