#include "policy/egress/host_rule.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "policy/port.h"
#include "policy/text.h"

namespace policy {
namespace {

constexpr size_t kMaxHostName = 253;
constexpr size_t kMaxLabel = 63;
constexpr std::string_view kWildcard = "*.";

struct HostAndPort {
  std::string_view host;
  std::optional<std::string_view> port;
};

HostAndPort splitOffPort(std::string_view text) {
  HostAndPort parts{text};
  const size_t colon = text.rfind(':');
  if (colon != text.npos && (text.find(':') == colon || text[colon - 1] == ']')) {
    parts = {text.substr(0, colon), text.substr(colon + 1)};
  }
  if (parts.host.starts_with('[') && parts.host.ends_with(']')) {
    parts.host = parts.host.substr(1, parts.host.size() - 2);
  }
  return parts;
}

std::string normalName(std::string_view text) {
  if (text.ends_with('.')) text.remove_suffix(1);
  std::string name(text);
  for (char& letter : name) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return name;
}

/// Empty if nothing is wrong.
std::string_view faultOfPattern(std::string_view name) {
  if (name == "*") return "use --network public to allow every public host";
  if (name.starts_with(kWildcard)) name.remove_prefix(kWildcard.size());
  if (name.find('*') != name.npos) return "a * can only be the first label, as in *.example.com";
  if (std::ranges::any_of(name, [](char byte) { return (byte & 0x80) != 0; })) {
    return "write an international name in its xn-- form";
  }
  if (!isHostName(name)) return "write one name or address, like example.com or example.com:443";
  // A resolver would read `127.1` as an address.
  if (name.find_first_not_of("0123456789", name.rfind('.') + 1) == name.npos) {
    return "an IPv4 address is four numbers from 0 to 255, with no leading zeros";
  }
  return {};
}

}  // namespace

bool isHostName(std::string_view name) {
  size_t label = 0;
  for (const char letter : name) {
    if (letter == '.' && label > 0) {
      label = 0;
      continue;
    }
    const bool fits = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') ||
                      letter == '-' || letter == '_';
    if (!fits || ++label > kMaxLabel) return false;
  }
  return label > 0 && name.size() <= kMaxHostName;
}

HostRule HostRule::parse(std::string_view text) {
  text = trim(text);
  const auto fault = [&](std::string_view cause) {
    return std::invalid_argument(
        fmt::format("'{}' is not a host: {}", escapeForTerminal(text), cause));
  };
  if (text.find("://") != text.npos) throw fault("give a URL's host alone, like example.com:443");
  if (text.find('/') != text.npos) throw fault("leave out a path; use --allow-network for a range");

  HostRule rule;
  const auto [host, port] = splitOffPort(text);
  if (port) {
    rule.port_ = parsePort(*port);
    if (!rule.port_) throw fault("the port must be a number from 1 to 65535");
  }
  std::string name = normalName(host);
  rule.address_ = Address::parse(name);
  if (rule.address_) return rule;
  if (const std::string_view cause = faultOfPattern(name); !cause.empty()) throw fault(cause);
  rule.pattern_ = std::move(name);
  return rule;
}

bool HostRule::covers(std::string_view name) const {
  if (!isHostName(name)) return false;
  if (!pattern_.starts_with(kWildcard)) return name == pattern_;
  return name.ends_with(std::string_view(pattern_).substr(1));
}

bool HostRule::covers(const HostRule& other) const {
  const bool coversHost = other.address_ ? covers(*other.address_) : covers(other.pattern_);
  return coversHost && (!port_ || port_ == other.port_);
}

std::string HostRule::text() const {
  std::string host = address_ ? address_->text() : pattern_;
  if (!port_) return host;
  if (host.find(':') != host.npos) return fmt::format("[{}]:{}", host, *port_);
  return fmt::format("{}:{}", host, *port_);
}

}  // namespace policy
