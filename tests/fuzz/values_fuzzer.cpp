// The small parsers: env files, sizes and times, addresses and URLs, a proxy's headers and answers,
// the page's requests, globs, and text on its way to a terminal. What one of them takes, it takes
// again in its own spelling.

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "ipc/bytes.h"
#include "ipc/web.capnp.h"
#include "netbridge/protocol/socketio/endpoint.h"
#include "netbridge/relay/net/proxies.h"
#include "netbridge/web/assets.h"
#include "netbridge/web/site.h"
#include "policy/braces.h"
#include "policy/egress/host_rule.h"
#include "policy/egress/no_proxy.h"
#include "policy/egress/upstream_proxy.h"
#include "policy/name_pattern.h"
#include "policy/refusal.h"
#include "policy/text.h"
#include "policy/units.h"
#include "supervisor/settings/env_file.h"
#include "tests/fuzz/target.h"

std::span<const netbridge::web::Asset> netbridge::web::assets() {
  static constexpr Asset kPage[] = {{"/", "text/html", "page"}};
  return kPage;
}

namespace fuzz {
namespace {

using Invalid = std::invalid_argument;
constexpr size_t kNowhere = std::string_view::npos;

void checkEnvFile(std::string_view text) {
  const auto variables = unless<Invalid>([&] { return supervisor::parseEnvFile(text); });
  if (!variables) return;
  std::string respelled;
  for (const auto& [name, value] : *variables) {
    require(!name.empty() && name.find('=') == kNowhere && (name + value).find('\0') == kNowhere);
    respelled += name + "=\"";
    for (const char c : value)
      respelled += fmt::format("{}{}", c == '"' || c == '\\' ? "\\" : "", c);
    respelled += "\"\n";
  }
  require(supervisor::parseEnvFile(respelled) == *variables);
}

void checkLimits(std::string_view text) {
  // 0 means no limit, so no other number may come to that.
  const bool zero = text.find_first_of("123456789") == kNowhere;
  if (const auto size = unless<Invalid>([&] { return policy::parseSize(text); })) {
    require((*size == 0) == zero);
  }
  if (const auto time = unless<Invalid>([&] { return policy::parseDuration(text); })) {
    require((time->count() == 0) == zero);
    require(policy::parseDuration(policy::formatDuration(*time)) == *time);
  }
}

template <typename Rule>
void checkRule(std::string_view text) {
  const auto spelled = unless<Invalid>([&] { return Rule::parse(text).text(); });
  if (spelled) require(spelled->find('\0') == kNowhere && Rule::parse(*spelled).text() == *spelled);
}

void checkUrl(std::string_view text) {
  using netbridge::socketio::Endpoint;
  const auto url = unless<Invalid>([&] { return Endpoint::parse(text, "/ws"); });
  if (!url) return;
  require(!url->host.empty() && url->host.find_first_of("/@") == kNowhere);
  require(url->target.starts_with('/'));
  require((url->authority + url->target).find_first_of(" \r\n") == kNowhere);
}

/// A client cannot choose its address, whatever it puts before the proxy's own entry.
void checkProxyHeaders(const std::string& text) {
  using netbridge::relay::Address;
  static const netbridge::relay::Proxies proxies({"10.0.0.0/8"});
  const Address proxy = Address::parse("10.0.0.1").value();
  const auto clientOf = [&](const std::string& hops) {
    return proxies.client(proxy, {.headers = {{"x-forwarded-for", hops}}});
  };
  require(clientOf(text + ", 192.0.2.1").text() == "192.0.2.1");
  require(Address::parse(clientOf(text).text()) == clientOf(text));
  const std::string url = proxies.baseUrl(proxy, true, {.headers = {{"host", text}}});
  require(url.empty() || url.find_first_of("/@\"\\ \r\n", std::size("https:/")) == kNowhere);
}

/// No URL adds a line to the request.
void checkUpstreamProxy(std::string_view text) {
  const auto proxy = unless<Invalid>([&] { return policy::UpstreamProxy::parse(text); });
  if (!proxy) return;
  require(policy::UpstreamProxy::parse(proxy->text()).text() == proxy->text());
  require(proxy->text().find('@') == kNowhere);
  require(std::ranges::count(proxy->requestFor("a:1"), '\n') == (proxy->hasPassword() ? 5 : 4));
}

/// No entry spoils another.
void checkNoProxy(const std::string& text) {
  require(policy::NoProxy(text + ",a.test").covers("b.a.test", 443));
  policy::NoProxy(text).covers(text);
}

/// Pieces read as the whole does.
void checkTunnelAnswer(std::string_view bytes) {
  const policy::UpstreamProxy proxy = policy::UpstreamProxy::parse("a");
  policy::TunnelAnswer whole(proxy);
  policy::TunnelAnswer pieces(proxy);
  size_t taken = 0;
  for (size_t i = 0; i < bytes.size(); ++i) taken += pieces.take(bytes.substr(i, 1));
  require(bytes.empty() || (whole.take(bytes) == taken && whole.outcome() == pieces.outcome()));
  if (whole.outcome() == "") require(bytes[taken - 1] == '\n' && bytes.find('2') < taken);
}

/// Only the page gets the key or a line, and only for the key or a token.
void checkPageRequest(std::string_view text) {
  const auto [method, target, host, origin, secret] = fields<5>(text);
  auto [ours, theirs] = ipc::makeSocketPair();
  ipc::Channel site(std::move(ours), ipc::kSmallFrame);
  ipc::Channel supervisor(std::move(theirs), ipc::kSmallFrame);
  ipc::Draft<ipc::ToWeb> refusal;
  refusal->setRefused(ipc::bytes("no"));
  supervisor.send(refusal);

  const auto response = netbridge::web::Site(site, "a.localhost", "key")
                            .respond({method, target, host, origin, secret, method == "GET"});
  const bool isPage = host == "a.localhost" && origin == "http://a.localhost";
  require(response.body != "key" || (isPage && secret == "key"));
  if (!supervisor.hasInput()) return;
  require(isPage && (secret == "key" || supervisor.receive()->as<ipc::FromWeb>().isSignIn()));
}

/// An agent's glob matches as the C library's does, where the two read a pattern alike.
void checkNamePattern(std::string_view text) {
  const auto [pattern, name] = fields<2>(text);
  std::string glob(pattern);
  std::ranges::replace(glob, ',', '|');
  unless<policy::Refused>([&] { return policy::expandBraces(text, policy::Ranges::Expand); });
  const auto ours = unless<policy::Refused>([&] { return policy::NamePattern(glob); });
  if (!ours) return;
  const bool matches = ours->matches(name.substr(0, NAME_MAX));
  if (name.empty() || text.size() > 24 || text.find_first_not_of("ab*?|") != kNowhere) return;
  require(matches == (fnmatch(glob.c_str(), std::string(name).c_str(), 0) == 0));
}

void checkText(std::string_view bytes) {
  const std::string valid = policy::toValidUtf8(bytes);
  require((valid == bytes) == (policy::findInvalidUtf8(bytes) == kNowhere));
  require(policy::findInvalidUtf8(policy::clipUtf8(valid, valid.size() / 2)) == kNowhere);
  const std::string shown = policy::escapeForTerminal(bytes);
  require(policy::findInvalidUtf8(shown) == kNowhere);
  for (std::string_view rest = shown; !rest.empty(); rest.remove_prefix(1)) {
    require(iscntrl(static_cast<uint8_t>(rest[0])) == 0 && policy::invisiblePrefix(rest) == 0);
  }
}

}  // namespace

void check(std::string_view input) {
  const auto [kind, text] = fields<2>(input);
  if (kind == "env") checkEnvFile(text);
  if (kind == "limit") checkLimits(text);
  if (kind == "cidr") checkRule<policy::Cidr>(text);
  if (kind == "host") checkRule<policy::HostRule>(text);
  if (kind == "url") checkUrl(text);
  if (kind == "proxy") checkProxyHeaders(std::string(text));
  if (kind == "upstream") checkUpstreamProxy(text);
  if (kind == "direct") checkNoProxy(std::string(text));
  if (kind == "tunnel") checkTunnelAnswer(text);
  if (kind == "page") checkPageRequest(text);
  if (kind == "name") checkNamePattern(text);
  if (kind == "text") checkText(text);
}

}  // namespace fuzz
