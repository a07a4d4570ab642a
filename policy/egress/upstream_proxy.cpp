#include "policy/egress/upstream_proxy.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "policy/base64.h"
#include "policy/egress/host_rule.h"
#include "policy/letter_case.h"
#include "policy/port.h"
#include "policy/text.h"

namespace policy {
namespace {

constexpr size_t kMaxProxyUrl = 2048;
constexpr uint16_t kHttpPort = 80;
constexpr const char* kNoHttp = "the upstream proxy does not answer in HTTP; check its port";

void requireOfUrl(bool holds, std::string_view complaint) {
  if (!holds) throw std::invalid_argument(fmt::format("the proxy's URL {}", complaint));
}

std::string_view withoutScheme(std::string_view url) {
  const size_t end = url.find(':');
  if (end == url.npos || !url.substr(end).starts_with("://")) return url;
  const std::string scheme = lowerCase(url.substr(0, end));
  requireOfUrl(!scheme.starts_with("socks"), "names a SOCKS proxy; give an http:// one");
  requireOfUrl(scheme != "https", "asks for TLS to the proxy itself; most take http:// instead");
  requireOfUrl(scheme == "http", "must start with http://");
  return url.substr(end + 3);
}

/// A `%` that starts no escape stands for itself.
std::string percentDecoded(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    uint8_t byte = 0;
    const bool isEscape =
        text.size() >= 3 && text[0] == '%' &&
        std::from_chars(&text[1], text.data() + 3, byte, 16).ptr == text.data() + 3;
    bytes += isEscape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(isEscape ? 3 : 1);
  }
  return bytes;
}

/// RFC 7617.
std::string basicAuthorization(std::string_view login) {
  if (login.empty()) return {};
  const char* end = login.find(':') == login.npos ? ":" : "";
  return "Basic " + toBase64(percentDecoded(login) + end);
}

/// 0 unless it is a status line.
unsigned statusOf(std::string_view line) {
  constexpr size_t kStart = std::string_view("HTTP/1.1 ").size();
  if (!line.starts_with("HTTP/1.") || line.size() < kStart || line[kStart - 1] != ' ') return 0;
  unsigned status = 0;
  std::from_chars(line.begin() + kStart, line.end(), status);
  return status >= 100 && status < 600 ? status : 0;
}

}  // namespace

std::string authorityOf(std::string_view host, uint16_t port) {
  if (host.find(':') != host.npos) return fmt::format("[{}]:{}", host, port);
  return fmt::format("{}:{}", host, port);
}

UpstreamProxy UpstreamProxy::parse(std::string_view url) {
  requireOfUrl(url.size() <= kMaxProxyUrl, fmt::format("is longer than {} bytes", kMaxProxyUrl));
  std::string_view rest = withoutScheme(trim(url));
  UpstreamProxy proxy;
  // The last one, since passwords are often pasted without escapes.
  if (const size_t at = rest.rfind('@'); at != rest.npos) {
    proxy.authorization_ = basicAuthorization(rest.substr(0, at));
    rest.remove_prefix(at + 1);
  }
  if (rest.ends_with('/')) rest.remove_suffix(1);
  requireOfUrl(rest.find('/') == rest.npos, "has a path; name the proxy, and not a PAC file");

  proxy.port_ = kHttpPort;
  if (const size_t colon = rest.rfind(':'); colon != rest.npos && !rest.ends_with(']')) {
    proxy.port_ = parsePort(rest.substr(colon + 1)).value_or(0);
    requireOfUrl(proxy.port_ != 0, "has a port that is not from 1 to 65535");
    rest = rest.substr(0, colon);
  }
  const bool bracketed = rest.starts_with('[') && rest.ends_with(']');
  if (rest.ends_with('.')) rest.remove_suffix(1);
  proxy.host_ = lowerCase(bracketed ? rest.substr(1, rest.size() - 2) : rest);
  requireOfUrl(bracketed ? Address::parse(proxy.host_).has_value() : isHostName(proxy.host_),
               "names no host; write it like http://proxy.example:3128");
  return proxy;
}

UpstreamProxy UpstreamProxy::parseVariable(std::string_view url) try {
  return parse(url);
} catch (const std::invalid_argument& fault) {
  throw std::invalid_argument(fmt::format(
      "https_proxy: {}. To go without a proxy, give --upstream-proxy none", fault.what()));
}

std::string UpstreamProxy::requestFor(std::string_view authority) const {
  const std::string login = hasPassword() ? "Proxy-Authorization: " + authorization_ + "\r\n" : "";
  return fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\nUser-Agent: jailbox\r\n{1}\r\n",
                     authority, login);
}

size_t TunnelAnswer::take(std::string_view bytes) {
  if (bytes.empty() && !outcome_) outcome_ = "the upstream proxy hung up without an answer";
  size_t taken = 0;
  while (taken < bytes.size() && !outcome_) {
    const char byte = bytes[taken++];
    if (++size_ > kMaxSize) {
      outcome_ = kNoHttp;
    } else if (byte == '\n') {
      endLine();
    } else if (byte != '\r') {
      line_ += byte;
    }
  }
  return taken;
}

void TunnelAnswer::endLine() {
  if (status_ == 0) {
    status_ = statusOf(line_);
    if (status_ == 0 || status_ >= 300) outcome_ = explain();
  } else if (line_.empty() && status_ < 200) {
    // It was an interim answer.
    status_ = 0;
  } else if (line_.empty()) {
    outcome_ = "";
  }
  line_.clear();
}

std::string TunnelAnswer::explain() const {
  if (status_ == 0) return kNoHttp;
  if (status_ == 407) {
    return sentPassword_
               ? "the upstream proxy turned down the password (HTTP 407); only Basic is offered"
               : "the upstream proxy wants a password (HTTP 407); put USER:PASSWORD@ in its URL";
  }
  return fmt::format("the upstream proxy {} (HTTP {}); to go around it, list the host in no_proxy",
                     status_ >= 500 ? "could not reach it" : "refused it", status_);
}

}  // namespace policy
