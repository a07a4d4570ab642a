#include "netbridge/broker/routes.h"

#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include <cerrno>

namespace netbridge::broker {
namespace {

struct RouteQuestion {
  nlmsghdr header{
      .nlmsg_len = sizeof(RouteQuestion), .nlmsg_type = RTM_GETROUTE, .nlmsg_flags = NLM_F_REQUEST};
  rtmsg route{.rtm_family = AF_INET, .rtm_dst_len = 32, .rtm_flags = RTM_F_FIB_MATCH};
  rtattr attribute{.rta_len = RTA_LENGTH(sizeof(in_addr_t)), .rta_type = RTA_DST};
  in_addr_t destination = 0;
};

/// The kernel drops the attributes, for which there is no room.
struct RouteAnswer {
  nlmsghdr header;
  union {
    rtmsg route;
    int error;
  };
};

/// What a missing route gives, and those of the types unreachable, prohibit and blackhole.
bool meansNoRoute(int error) {
  return error == ENETUNREACH || error == EHOSTUNREACH || error == EACCES || error == EINVAL;
}

}  // namespace

Routes::Routes()
    : netlink_(ipc::check(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE),
                          "cannot open a netlink socket")) {
  // Connected, it takes no message but the kernel's.
  const sockaddr_nl kernel{.nl_family = AF_NETLINK};
  ipc::check(connect(netlink_.get(), reinterpret_cast<const sockaddr*>(&kernel), sizeof kernel),
             "cannot connect the netlink socket");
}

policy::Delivery Routes::deliveryOf(Ipv4 address) {
  using enum policy::Delivery;
  constexpr std::string_view kFailed = "cannot ask the kernel for a route";
  const RouteQuestion question{.destination = htonl(address)};
  ipc::check(send(netlink_.get(), &question, sizeof question, 0), kFailed);
  RouteAnswer answer{};
  ipc::check(recv(netlink_.get(), &answer, sizeof answer, 0), kFailed);
  if (answer.header.nlmsg_type == NLMSG_ERROR) return meansNoRoute(-answer.error) ? Beyond : ToHost;
  const rtmsg& route = answer.route;
  if (answer.header.nlmsg_type != RTM_NEWROUTE || route.rtm_type != RTN_UNICAST) return ToHost;
  // A VPN's routes have no gateway either, but its client adds them.
  const bool isSubnet = route.rtm_scope == RT_SCOPE_LINK && route.rtm_dst_len > 0 &&
                        (route.rtm_protocol == RTPROT_KERNEL || route.rtm_protocol == RTPROT_DHCP);
  return isSubnet ? OnLan : Beyond;
}

}  // namespace netbridge::broker
