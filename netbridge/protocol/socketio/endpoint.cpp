#include "netbridge/protocol/socketio/endpoint.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "policy/port.h"
#include "policy/text.h"

namespace netbridge::socketio {
namespace {

struct Scheme {
  std::string_view prefix;
  bool secure;
};

constexpr Scheme kSchemes[] = {
    {"https://", true}, {"http://", false}, {"wss://", true}, {"ws://", false}};
constexpr auto kHttpSchemes = std::span(kSchemes).first<2>();

// The URL itself is not quoted, because a secret may have been pasted into it.
void require(bool holds, std::string_view complaint) {
  if (!holds) throw std::invalid_argument(std::string(complaint));
}

void splitAuthority(Endpoint& endpoint) {
  std::string_view host = endpoint.authority;
  endpoint.port = endpoint.secure ? "443" : "80";
  if (const size_t colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
    endpoint.port = host.substr(colon + 1);
    host = host.substr(0, colon);
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  require(!host.empty(), "names no host");
  require(bracketed || host.find_first_of(":[]") == std::string::npos,
          "must have an IPv6 address in brackets");
  require(policy::parsePort(endpoint.port).has_value(), "has a port that is not from 1 to 65535");
  endpoint.host = host;
}

Endpoint split(std::string_view url, std::span<const Scheme> schemes, std::string_view mount) {
  url = policy::trim(url);
  const auto scheme = std::ranges::find_if(schemes, [&](const Scheme& row) {
    return url.size() >= row.prefix.size() &&
           strncasecmp(url.data(), row.prefix.data(), row.prefix.size()) == 0;
  });
  require(scheme != schemes.end(), schemes.size() == kHttpSchemes.size()
                                       ? "must start with https:// or http://"
                                       : "must start with https://, http://, wss:// or ws://");
  url.remove_prefix(scheme->prefix.size());
  require(std::ranges::all_of(url, [](char byte) { return byte > ' ' && byte <= '~'; }),
          "must be ASCII, without spaces");
  require(url.find_first_of("?#") == std::string::npos, "must have no query or fragment");

  Endpoint endpoint{.secure = scheme->secure,
                    .authority = std::string(url.substr(0, url.find('/')))};
  require(endpoint.authority.find('@') == std::string::npos, "must have no user name or password");
  splitAuthority(endpoint);

  std::string_view path = url.substr(endpoint.authority.size());
  while (path.ends_with('/')) path.remove_suffix(1);
  if (path.ends_with(mount)) path.remove_suffix(mount.size());
  endpoint.target = fmt::format("{}{}", path, mount);
  return endpoint;
}

}  // namespace

Endpoint Endpoint::parse(std::string_view url, std::string_view mount) {
  try {
    Endpoint endpoint = split(url, kSchemes, mount);
    endpoint.target += "/?EIO=4&transport=websocket";
    return endpoint;
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(fmt::format(
        "the relay's URL {}; give one such as https://relay.example.org", fault.what()));
  }
}

Endpoint Endpoint::parseHttp(std::string_view url, std::string_view path, std::string_view owner) {
  try {
    return split(url, kHttpSchemes, path);
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(fmt::format("{}'s URL {}", owner, fault.what()));
  }
}

}  // namespace netbridge::socketio
