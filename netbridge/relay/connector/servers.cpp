#include "netbridge/relay/connector/servers.h"

#include <cstdint>
#include <stdexcept>

#include "policy/port.h"
#include "policy/text.h"

namespace netbridge::relay {
namespace {

constexpr int kRedisPort = 6379;
constexpr size_t kMaxPassword = 4096;

[[noreturn]] void refuseBusUrl() {
  throw std::invalid_argument("--bus takes redis://[USER@]HOST[:PORT] or unix://[USER@]/PATH");
}

void parseHostAndPort(std::string_view text, BusAddress& address) {
  // All of a server's databases share its channels.
  const size_t slash = std::min(text.find('/'), text.size());
  if (text.find_first_not_of("0123456789", slash + 1) != text.npos) refuseBusUrl();
  text = text.substr(0, slash);
  address.port = kRedisPort;
  if (const size_t colon = text.rfind(':'); colon != text.npos && !text.ends_with(']')) {
    const std::optional<uint16_t> port = policy::parsePort(text.substr(colon + 1));
    if (!port) refuseBusUrl();
    address.port = *port;
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  address.host = bracketed ? text.substr(1, text.size() - 2) : text;
  if (address.host.find_first_of(bracketed ? "[]?# " : ":[]?# ") != text.npos) refuseBusUrl();
}

}  // namespace

BusAddress BusAddress::parse(std::string_view url) {
  const size_t end = url.find("://");
  const std::string_view scheme = url.substr(0, end);
  if (scheme == "rediss" || scheme == "valkeys") {
    throw std::invalid_argument(
        "--bus has no TLS, as the relays encrypt each message themselves; give a plain port of the "
        "server, or of a tunnel to it");
  }
  if (end == url.npos || (scheme != "redis" && scheme != "valkey" && scheme != "unix")) {
    refuseBusUrl();
  }
  std::string_view rest = url.substr(end + 3);
  BusAddress address;
  if (const size_t at = rest.rfind('@'); at != rest.npos && !rest.starts_with('/')) {
    address.user = rest.substr(0, at);
    rest.remove_prefix(at + 1);
  }
  if (address.user.find(':') != url.npos || rest.find("password=") != rest.npos) {
    throw std::invalid_argument(
        "--bus holds a password, which every user of this machine could read; give it with "
        "--bus-password-file");
  }
  if (scheme == "unix") {
    address.host = rest.starts_with('/') ? rest : "";
  } else {
    parseHostAndPort(rest, address);
  }
  if (address.host.empty()) refuseBusUrl();
  return address;
}

std::string passwordIn(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.size() > kMaxPassword) throw std::runtime_error("it is too large for a password");
  if (text.find('\0') != text.npos) throw std::runtime_error("it is not text; save it as UTF-8");
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const std::string_view password = policy::trim(text);
  if (password.empty() || password.find_first_of("\r\n") != text.npos) {
    throw std::runtime_error("it must hold one line, with the password alone");
  }
  return std::string(password);
}

}  // namespace netbridge::relay
