// jailbox-vmfs VIRTIOFSD ARGUMENT... stands where jailbox-init does under bwrap: it has the run's
// files, its loopback and the host's sockets that it was lent. It serves the files to the VM
// through virtiofsd, and carries the connections itself.

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <list>

#include "ipc/bytes.h"
#include "ipc/channel.h"
#include "ipc/handover.h"
#include "ipc/loopback.h"
#include "ipc/tunnels.h"
#include "policy/confine/bwrap.h"
#include "policy/confine/guest_profile.h"
#include "policy/confine/vm_profile.h"
#include "supervisor/helpers/sandbox.h"
#include "supervisor/run/vm/host/tenant.h"
#include "supervisor/run/vm/wiring.h"

namespace vm {
namespace {

using Plan = ipc::MachinePlan::Reader;

// For jailbox-vm to find that QEMU has ended, if virtiofsd has left in peace or has not.
constexpr int kMillisecondsAfterPeace = 10'000;
constexpr int kMillisecondsAfterFault = 300;

std::vector<std::string> belowGuestRoot(capnp::List<capnp::Data>::Reader places) {
  std::vector<std::string> paths = ipc::copy(places);
  for (std::string& path : paths) path.insert(0, supervisor::kVmRoot);
  return paths;
}

ipc::Fd connectTo(const sockaddr_un& address, socklen_t size) {
  ipc::Fd peer(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const bool connects = connect(peer.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0;
  return connects ? std::move(peer) : ipc::Fd();
}

// virtiofsd takes only a listening socket, and serves whoever comes first. This one's name is
// abstract, in a network where nobody else is yet.
Tenant startServer(std::vector<std::string> command, std::string_view name, std::string_view cache,
                   const ipc::Fd& lifeline) {
  command.back() += cache;
  const ipc::Fd listener(ipc::check(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  sockaddr_un address{AF_UNIX};
  name.copy(address.sun_path + 1, name.size());
  ipc::check(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
             "bind");
  ipc::check(listen(listener.get(), 1), "listen");
  const ipc::Fd client = connectTo(address, sizeof address);
  ipc::check(fcntl(client.get(), F_SETFL, 0), "cannot connect to virtiofsd");
  ipc::handOver(lifeline, client);
  return {command, {listener.get()}};
}

class FileSide {
 public:
  FileSide(Plan plan, const std::vector<std::string>& command)
      : plan_(plan), lifeline_(plan.getDescriptors().getLifeline()) {
    // A file of an overlay can change its inode when it is first written, so the guest must ask
    // again.
    const char* rootCache = plan.getHasImage() ? "auto" : "always";
    servers_.emplace_back(loop_, startServer(command, kRootTag, rootCache, lifeline_));
    servers_.emplace_back(loop_, startServer(command, kLiveTag, "auto", lifeline_));
    // Held, since the guest can rename what lies around them.
    for (const std::string& path : belowGuestRoot(plan.getSockets())) {
      sockets_.emplace_back(ipc::check(open(path.c_str(), O_PATH | O_CLOEXEC), path));
    }
  }

  void serve(const policy::Confined&) {
    ipc::Fd guest(plan_.getDescriptors().getTunnels());
    ipc::writeAll(guest.get(), ipc::Draft<ipc::MachinePlan>(plan_).encode(), "cannot reach the VM");
    tunnels_.emplace(loop_, std::move(guest), ipc::Tunnels::Side::Host,
                     std::bind_front(&FileSide::dial, this));
    ipc::Watch monitor(loop_, lifeline_.get());
    monitor.onceReadable([this] { loop_.stop(); });
    for (Server& server : servers_) hear(server);
    if (listeners_) awaitListener(published_.emplace(loop_, listeners_.get()));
    loop_.run();
  }

 private:
  struct Server {
    Server(ipc::Loop& loop, Tenant started)
        : tenant(std::move(started)), output(loop, tenant.output()) {}

    Tenant tenant;
    ipc::Watch output;
    std::string lastLine;
  };

  ipc::Fd dial(ipc::Tunnels::Door door) const {
    for (const uint16_t port : plan_.getHostPorts()) {
      if (port == door) return ipc::connectToLoopback(port);
    }
    const ipc::Tunnels::Door index = door - ipc::Tunnels::kFirstSocket;
    if (index >= sockets_.size()) return {};
    sockaddr_un address{AF_UNIX};
    fmt::format_to(address.sun_path, "/proc/self/fd/{}", sockets_[index].get());
    return connectTo(address, sizeof address);
  }

  void awaitListener(ipc::Watch& source) {
    source.onceReadable([this, &source] {
      pollfd parcel{.fd = listeners_.get(), .events = POLLIN};
      if (poll(&parcel, 1, 0) > 0) {
        ipc::Fd listener = ipc::takeOver(listeners_);
        if (!listener) return;
        const uint16_t port = ipc::portOf(listener);
        tunnels_.value().serve(std::move(listener), port);
      }
      awaitListener(source);
    });
  }

  void hear(Server& server) {
    server.output.onceReadable([this, &server] {
      const auto note = [&](std::string_view line) { server.lastLine = fmt::format(": {}", line); };
      if (server.tenant.readLines(note)) return hear(server);
      // It also ends when QEMU does, and jailbox-vm then has the better reason.
      const int status = server.tenant.awaitStatus();
      pollfd monitor{.fd = lifeline_.get(), .events = POLLIN};
      if (poll(&monitor, 1, status == 0 ? kMillisecondsAfterPeace : kMillisecondsAfterFault) > 0) {
        return loop_.stop();
      }
      throw std::runtime_error("virtiofsd " + policy::describeExit(status) + server.lastLine);
    });
  }

  Plan plan_;
  ipc::Fd lifeline_;
  ipc::Fd listeners_{plan_.getDescriptors().getListeners()};
  std::vector<ipc::Fd> sockets_;
  ipc::Loop loop_;
  std::list<Server> servers_;
  std::optional<ipc::Watch> published_;
  std::optional<ipc::Tunnels> tunnels_;
};

void serveFiles(const std::vector<std::string>& command) {
  ipc::Channel supervisor = ipc::Channel::inherit(ipc::kSmallFrame);
  const std::optional<ipc::Frame> first = supervisor.receive();
  if (!first) return;
  const Plan plan = first->as<ipc::MachinePlan>();
  proveOwnSandbox(ipc::view(plan.getHostNetwork()));
  policy::fixLimit(RLIMIT_NOFILE, plan.getMaxFiles());
  policy::fixLimit(RLIMIT_CORE, 0);
  const std::vector<std::string> walls = policy::confineFileServer(
      belowGuestRoot(plan.getWritable()), belowGuestRoot(plan.getSockets()));
  FileSide side(plan, command);
  const policy::Confined confined = policy::confine(policy::vmFilesProfile());
  reportWalls(supervisor.fd(), walls);
  side.serve(confined);
}

}  // namespace
}  // namespace vm

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("jailbox-vmfs is started by `jailbox run`");
  vm::serveFiles({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fputs(fmt::format("{}\n", error.what()).c_str(), stderr);
  return 1;
}
