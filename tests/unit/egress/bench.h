#pragma once

// A Filter with no socket near it, and the frames of a sandbox to put through it.

#include <set>

#include "netbridge/broker/bytes.h"
#include "netbridge/broker/filter.h"

namespace netbridge::broker {

constexpr uint16_t kGuestPort = 40000;
constexpr Endpoint kInnerDns{kNameServer, 53};

inline Ipv4 ip(std::string_view text) {
  const auto bytes = policy::Address::parse(text).value().bytes();
  return numberAt<uint32_t>(std::string(bytes.begin(), bytes.end()), 0);
}

inline std::string ipPacket(Ipv4 to, uint8_t protocol, std::string_view body) {
  std::string frame(34, '\0');
  frame.replace(6, 6, "guest!");
  setNumber<uint16_t>(frame, 12, 0x0800);
  setNumber<uint8_t>(frame, 14, 0x45);
  setNumber<uint16_t>(frame, 16, 20 + body.size());
  setNumber<uint8_t>(frame, 23, protocol);
  setNumber<uint32_t>(frame, 26, kGuest);
  setNumber<uint32_t>(frame, 30, to);
  return frame.append(body);
}

inline std::string udpPacket(Endpoint to, std::string_view payload = "x") {
  std::string header(8, '\0');
  setNumber<uint16_t>(header, 0, kGuestPort);
  setNumber<uint16_t>(header, 2, to.port);
  setNumber<uint16_t>(header, 4, 8 + payload.size());
  return ipPacket(to.address, IPPROTO_UDP, header.append(payload));
}

inline std::string tcpPacket(Endpoint to, TcpHeader tcp = {99, 0, TH_SYN},
                             std::string_view payload = {}) {
  std::string header(20, '\0');
  setNumber<uint16_t>(header, 0, kGuestPort);
  setNumber<uint16_t>(header, 2, to.port);
  setNumber<uint32_t>(header, 4, tcp.sequence);
  setNumber<uint32_t>(header, 8, tcp.acknowledged);
  setNumber<uint16_t>(header, 12, 0x5000 | tcp.flags);
  setNumber<uint16_t>(header, 14, tcp.window);
  return ipPacket(to.address, IPPROTO_TCP, header.append(payload));
}

inline std::string dnsQuery(std::initializer_list<std::string_view> labels,
                            uint16_t type = ns_t_a) {
  std::string message("id\1\0\0\1\0\0\0\0\0\0", 12);
  for (const std::string_view label : labels) {
    appendNumber<uint8_t>(message, label.size());
    message.append(label);
  }
  appendNumber<uint8_t>(message, 0);
  appendNumber<uint16_t>(message, type);
  appendNumber<uint16_t>(message, ns_c_in);
  return message;
}

struct Bench {
  explicit Bench(std::string_view mode, const std::vector<std::string>& hosts = {},
                 const std::vector<std::string>& networks = {})
      : gate(
            policy::EgressRules::parse(mode, hosts, networks),
            [this](Ipv4 address) {
              using enum policy::Delivery;
              return ownAddresses.contains(address) ? ToHost : Beyond;
            },
            reports) {}

  /// Whether the frame is carried.
  bool passes(const std::string& frame) {
    toGuest.clear();
    toStack.clear();
    filter.fromGuest(frame);
    return !toStack.empty();
  }

  /// The reply over UDP, if there is one.
  std::string ask(const std::string& message) {
    passes(udpPacket(kInnerDns, message));
    return toGuest.empty() ? "" : std::string(parsePacket(toGuest.back()).value().payload);
  }

  std::set<Ipv4> ownAddresses;
  /// What any name resolves to.
  std::vector<Ipv4> addresses;
  std::vector<std::string> toGuest;
  std::vector<std::string> toStack;
  /// Of each connection that was opened.
  std::vector<std::string> tunnels;
  std::vector<std::string> resolved;
  /// If set, lookups wait here for their answers.
  std::optional<std::vector<Resolver::Done>> waiting;
  std::vector<Attempt> attempts;

  Reports reports{[this](const Attempt& attempt, uint64_t) { attempts.push_back(attempt); }};
  Gate gate;
  Filter filter{gate,
                {[this](std::string_view frame) { toGuest.emplace_back(frame); },
                 [this](const Packet& first, const Way& way) {
                   toStack.emplace_back(first.frame);
                   tunnels.push_back(way.tunnel);
                 },
                 [this](const Packet& segment) { toStack.emplace_back(segment.frame); },
                 [this](const Packet& datagram) { toStack.emplace_back(datagram.frame); },
                 [this](const Question& question, const Resolver::Done& done, Resolver::Haste) {
                   resolved.push_back(question.name);
                   waiting ? waiting->push_back(done) : done({ns_r_noerror, addresses});
                 }}};
};

}  // namespace netbridge::broker
