#pragma once

#include <functional>

#include "netbridge/broker/dns_streams.h"
#include "netbridge/broker/gate.h"
#include "netbridge/broker/resolver.h"

namespace netbridge::broker {

/// Stands between the sandbox and the host's sockets, which get nothing but TCP and UDP that the
/// gate has admitted. ARP and DNS are answered here. It makes no system call.
class Filter {
 public:
  struct Outlets {
    std::function<void(std::string_view frame)> toGuest;
    /// For the first segment of a connection, and for the others.
    std::function<void(const Packet&, const Way&)> open;
    std::function<void(const Packet&)> toConnection;
    std::function<void(const Packet&)> toDatagrams;
    std::function<void(const Question&, Resolver::Done, Resolver::Haste)> resolve;
  };

  Filter(Gate& gate, Outlets outlets);
  Filter(const Filter&) = delete;

  void fromGuest(std::string_view frame);
  /// Refuses a packet that was admitted, but cannot be carried.
  void turnDown(const Packet& packet, Failure failure);

 private:
  void serveDatagram(const Packet& packet);
  void serveQuery(std::string_view message, bool datagram, const DnsStreams::Reply& reply);
  void lookUp(const Query& query, const DnsStreams::Reply& reply);
  void lookUpForProxy(const Query& query, const DnsStreams::Reply& reply);
  void send(std::string_view frame) const;

  Gate& gate_;
  Outlets outlets_;
  DnsStreams streams_;
};

}  // namespace netbridge::broker
