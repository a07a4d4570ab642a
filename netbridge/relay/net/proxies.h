#pragma once

// Who a client is, as its connection or a configured proxy tells.

#include <sys/socket.h>

#include <string>
#include <vector>

#include "netbridge/relay/net/server.h"
#include "policy/egress/address.h"

namespace netbridge::relay {

using policy::Address;

/// A socket for both families names an IPv4 peer as ::ffff:1.2.3.4. Here it is always 1.2.3.4.
Address addressOf(const sockaddr_storage& peer);

/// 127.0.0.1 or ::1, from where a tunnel brings any number of clients.
bool isLocalhost(const Address& address);

class Proxies {
 public:
  /// Throws for what is neither an address nor a CIDR range.
  explicit Proxies(const std::vector<std::string>& ranges);

  bool include(const Address& address) const;

  /// Each proxy appends its own peer to X-Forwarded-For, so all to the left of the last one that
  /// is no proxy of ours is the client's invention.
  Address client(const Address& peer, const Request& request) const;

  /// Empty if the Host header is more than a host and a port.
  std::string baseUrl(const Address& peer, bool secure, const Request& request) const;

 private:
  std::vector<policy::Cidr> ranges_;
};

}  // namespace netbridge::relay
