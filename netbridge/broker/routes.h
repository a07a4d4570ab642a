#pragma once

#include "ipc/fd.h"
#include "netbridge/broker/packets.h"
#include "policy/egress/rules.h"

namespace netbridge::broker {

/// Asks the kernel each time. A list of addresses would lag behind, and miss whole local ranges.
class Routes {
 public:
  Routes();

  /// A broadcast also ends on this host. Its LAN is the subnets of its own addresses.
  policy::Delivery deliveryOf(Ipv4 address);

 private:
  ipc::Fd netlink_;
};

}  // namespace netbridge::broker
