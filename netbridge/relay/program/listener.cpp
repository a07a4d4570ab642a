#include "netbridge/relay/program/listener.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <stdexcept>

#include "netbridge/protocol/socketio/endpoint.h"
#include "policy/port.h"

namespace netbridge::relay {
namespace {

struct ListenAddress {
  std::string host;
  std::string port;

  std::string text() const {
    return host.find(':') == std::string::npos ? host + ":" + port : "[" + host + "]:" + port;
  }
};

ListenAddress split(std::string_view address) {
  const size_t colon = address.rfind(':');
  std::string_view host = address.substr(0, colon);
  const std::string_view port = address.substr(colon + 1);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (colon == address.npos || host.empty() || !policy::parsePortOrZero(port) ||
      (!bracketed && host.find(':') != host.npos)) {
    throw std::invalid_argument(
        "--listen takes HOST:PORT, such as 127.0.0.1:8441 or [::1]:0, with a port up to 65535");
  }
  return {std::string(host), std::string(port)};
}

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses resolve(const ListenAddress& place) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(place.host.c_str(), place.port.c_str(), &hints, &found)) {
    throw std::runtime_error(
        fmt::format("cannot listen on {}: {}", place.text(), gai_strerror(error)));
  }
  return {found, freeaddrinfo};
}

ListenAddress inNumbers(const sockaddr* address, socklen_t size) {
  char host[NI_MAXHOST];
  char port[NI_MAXSERV];
  if (getnameinfo(address, size, host, sizeof host, port, sizeof port,
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    throw std::runtime_error("cannot spell the address to listen on");
  }
  return {host, port};
}

std::string hostName() {
  char name[HOST_NAME_MAX + 1] = {};
  ipc::check(gethostname(name, HOST_NAME_MAX), "gethostname");
  return name;
}

}  // namespace

Listener Listener::open(std::string_view address, bool mayBePublic) {
  ListenAddress asked = split(address);
  const Addresses found = resolve(asked);
  const std::string host = inNumbers(found->ai_addr, found->ai_addrlen).host;
  const bool loopback = host.starts_with("127.") || host == "::1";
  if (!loopback && !mayBePublic) {
    throw std::invalid_argument(fmt::format(
        "{} is beyond loopback, where files and credentials would cross the network in the clear; "
        "give --cert and --key, use an SSH tunnel, or accept that with --allow-plain-http",
        address));
  }
  const std::string what = fmt::format("cannot listen on {}", address);
  ipc::Fd fd(ipc::check(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), what));
  const int yes = 1;
  ipc::check(setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes), what);
  ipc::check(bind(fd.get(), found->ai_addr, found->ai_addrlen), what);
  ipc::check(listen(fd.get(), SOMAXCONN), what);

  socklen_t size = found->ai_addrlen;
  ipc::check(getsockname(fd.get(), found->ai_addr, &size), what);
  const ListenAddress bound = inNumbers(found->ai_addr, size);
  if (host == "0.0.0.0" || host == "::") asked.host = hostName();
  asked.port = bound.port;
  return {std::move(fd), bound.text(), asked.text(), loopback};
}

std::string Listener::url(bool secure) const {
  return (secure ? "https://" : "http://") + authority;
}

std::string checkedUrl(std::string_view url) {
  const auto endpoint = socketio::Endpoint::parseHttp(url, "", "the relay");
  const std::string rest = endpoint.authority + endpoint.target;
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("-._~:/[]%").find(static_cast<char>(c)) != std::string::npos;
  };
  if (!std::ranges::all_of(rest, plain)) {
    throw std::invalid_argument("the relay's URL may hold only letters, digits and - . _ ~ : / %");
  }
  return (endpoint.secure ? "https://" : "http://") + rest;
}

}  // namespace netbridge::relay
