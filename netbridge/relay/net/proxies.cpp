#include "netbridge/relay/net/proxies.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "policy/port.h"
#include "policy/text.h"

namespace netbridge::relay {
namespace {

constexpr size_t kLongestHost = 253;
constexpr std::string_view kHostCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";

std::string_view withoutPort(std::string_view authority) {
  const size_t colon = authority.rfind(':');
  if (colon == authority.npos) return authority;
  const bool hasPort = policy::parsePortOrZero(authority.substr(colon + 1)).has_value();
  return hasPort ? authority.substr(0, colon) : authority;
}

Address unmapped(const Address& address) {
  static const policy::Cidr kMapped = policy::Cidr::parse("::ffff:0:0/96");
  if (!kMapped.contains(address)) return address;
  uint32_t number = 0;
  std::memcpy(&number, &address.bytes()[12], sizeof number);
  return Address::v4(ntohl(number));
}

Address mapped(const Address& address) {
  return address.bits() == 32 ? Address::parse("::ffff:" + address.text()).value() : address;
}

std::optional<Address> parseLiteral(std::string_view host) {
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  return Address::parse(bracketed ? host.substr(1, host.size() - 2) : host);
}

// Some proxies add the client's port.
std::optional<Address> parseHop(std::string_view hop) {
  const auto bare = Address::parse(hop);
  return bare ? bare : parseLiteral(withoutPort(hop));
}

bool isAuthority(std::string_view text) {
  const std::string_view host = withoutPort(text);
  if (host.starts_with('[')) return parseLiteral(host).has_value();
  return !host.empty() && host.size() <= kLongestHost &&
         host.find_first_not_of(kHostCharacters) == host.npos;
}

std::string_view takeLastItem(std::string_view& list) {
  const size_t comma = list.rfind(',');
  const std::string_view item = list.substr(comma + 1);
  list = list.substr(0, comma == list.npos ? 0 : comma);
  return policy::trim(item);
}

}  // namespace

Address addressOf(const sockaddr_storage& peer) {
  if (peer.ss_family == AF_INET) {
    return Address::v4(ntohl(reinterpret_cast<const sockaddr_in&>(peer).sin_addr.s_addr));
  }
  char text[INET6_ADDRSTRLEN] = {};
  inet_ntop(AF_INET6, &reinterpret_cast<const sockaddr_in6&>(peer).sin6_addr, text, sizeof text);
  return unmapped(Address::parse(text).value());
}

bool isLocalhost(const Address& address) {
  return address == Address::v4(INADDR_LOOPBACK) || address == Address::parse("::1");
}

Proxies::Proxies(const std::vector<std::string>& ranges) try {
  for (const std::string& text : ranges) ranges_.push_back(policy::Cidr::parse(text));
} catch (const std::invalid_argument& fault) {
  throw std::invalid_argument(fmt::format("--proxy: {}", fault.what()));
}

bool Proxies::include(const Address& address) const {
  return std::ranges::any_of(ranges_, [&](const policy::Cidr& range) {
    return range.contains(address) || range.contains(mapped(address));
  });
}

Address Proxies::client(const Address& peer, const Request& request) const {
  Address client = peer;
  std::string_view hops = request.header("x-forwarded-for");
  while (include(client)) {
    const auto hop = parseHop(takeLastItem(hops));
    if (!hop) break;
    client = unmapped(*hop);
  }
  return client;
}

std::string Proxies::baseUrl(const Address& peer, bool secure, const Request& request) const {
  const std::string_view host = request.header("host");
  if (!isAuthority(host)) return "";
  std::string_view schemes = include(peer) ? request.header("x-forwarded-proto") : "";
  const std::string_view told = takeLastItem(schemes);
  if (told == "http" || told == "https") secure = told == "https";
  return fmt::format("{}://{}", secure ? "https" : "http", host);
}

}  // namespace netbridge::relay
