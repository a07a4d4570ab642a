#pragma once

// Who a client is, as its connection or a configured proxy tells.

#include <netinet/in.h>
#include <sys/socket.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "netbridge/relay/net/server.h"

namespace netbridge::relay {

/// An IP address. IPv4 is held as its mapping into IPv6, and shown as IPv4.
class Address {
 public:
  static std::optional<Address> parse(std::string_view text);
  static Address of(const sockaddr_storage& peer);

  std::string text() const;
  bool isV4() const;
  /// 127.0.0.1 or ::1, from where a tunnel brings any number of clients.
  bool isLocalhost() const;
  /// With all but the first `bits` of its 128 cleared.
  Address prefix(unsigned bits) const;

  bool operator==(const Address& other) const;

 private:
  static Address mapped(in_addr v4);

  in6_addr bytes_{};
};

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
  struct Range {
    Address first;
    unsigned bits;
  };

  static Range parseRange(std::string_view text);

  std::vector<Range> ranges_;
};

}  // namespace netbridge::relay
