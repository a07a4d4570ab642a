#include "netbridge/netns/wire.h"

#include <arpa/inet.h>
#include <linux/ethtool.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <string_view>

#include "ipc/namespaces.h"
#include "netbridge/netns/namespaces.h"
#include "netbridge/netns/netlink.h"

namespace netbridge {
namespace {

constexpr int kLoopback = 1;
// Were the indexes equal, the kernel could take a second to notice that the link is up. Tunnel
// drivers put devices of their own at the low ones.
constexpr Netlink::VethEnd kNear{"eth0", 100};
constexpr Netlink::VethEnd kFar{"broker", 101};

constexpr const char* kAddress = "10.0.2.15";
constexpr uint8_t kPrefixLength = 24;
constexpr const char* kGateway = "10.0.2.2";
constexpr uint32_t kMtu = 65520;

// A veth leaves checksums to hardware that does not exist, and libslirp drops such packets.
void computeChecksums(std::string_view interface) {
  const ipc::Fd any(ipc::check(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket"));
  ethtool_value offload{.cmd = ETHTOOL_STXCSUM, .data = 0};
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_data = reinterpret_cast<char*>(&offload);
  ipc::check(ioctl(any.get(), SIOCETHTOOL, &request), "cannot turn off checksum offload");
}

void attach(const ipc::Fd& wire, int interface) {
  const sockaddr_ll address{
      .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL), .sll_ifindex = interface};
  ipc::check(bind(wire.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
             "cannot bind the packet socket");
}

}  // namespace

ipc::Fd enterWiredNetwork() {
  ipc::enterNewUserNamespace();

  // No process stays in this one. It lasts, and with it the pair, as long as the packet socket.
  const ipc::Fd farNetwork = enterNewNetwork();
  Netlink far;
  // With a protocol, it would listen at once, and bind() would wait for the kernel to undo that.
  ipc::Fd wire(ipc::check(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0),
                          "cannot open a packet socket (the kernel needs CONFIG_PACKET)"));

  enterNewNetwork();
  Netlink near;
  near.addVeth(kNear, kFar, farNetwork.get(), kMtu);
  computeChecksums(kNear.name);

  far.silence(kFar.index);
  far.bringUp(kFar.index);
  attach(wire, kFar.index);

  near.bringUp(kLoopback);
  near.silence(kNear.index);
  near.bringUp(kNear.index);
  near.addAddress(kNear.index, kAddress, kPrefixLength);
  near.addDefaultRoute(kNear.index, kGateway);
  return wire;
}

void enterLoneNetwork() {
  ipc::enterNewUserNamespace();
  enterNewNetwork();
  Netlink().bringUp(kLoopback);
}

}  // namespace netbridge
