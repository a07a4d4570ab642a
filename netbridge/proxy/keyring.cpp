#include "netbridge/proxy/keyring.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "netbridge/proxy/http_message.h"
#include "policy/base64.h"
#include "policy/letter_case.h"
#include "policy/text.h"

namespace netbridge::proxy {
namespace {

// In an older token of Basic, the key is still found as base64.
constexpr size_t kMaxBasics = 8;
// The agent chooses what stands beside the key. With more room, it could shift the key to where a
// server cuts its echo short, and a part of a key is not recognised.
constexpr size_t kMaxScheme = 16;
constexpr size_t kMaxBasicPartner = 64;

/// Where a header's value has the stand-in.
struct Place {
  std::string_view scheme;
  bool isBasic = false;
  std::string before;
  std::string after;
};

std::optional<Place> findStandIn(std::string_view value, const std::string& standIn) {
  if (value == standIn) return Place{};
  const size_t space = value.find(' ');
  if (space > kMaxScheme) return std::nullopt;
  const std::string_view scheme = value.substr(0, space + 1);
  const std::string_view token = policy::trim(value.substr(space));
  if (token == standIn) return Place{scheme};
  if (policy::lowerCase(scheme) != "basic ") return std::nullopt;

  const std::string pair = policy::fromBase64(token).value_or("");
  if (pair.size() > standIn.size() + 1 + kMaxBasicPartner) return std::nullopt;
  if (pair.ends_with(':' + standIn)) {
    return Place{scheme, true, pair.substr(0, pair.size() - standIn.size())};
  }
  if (pair.starts_with(standIn + ':')) return Place{scheme, true, "", pair.substr(standIn.size())};
  return std::nullopt;
}

}  // namespace

bool Credential::covers(const Origin& origin) const {
  const std::optional<policy::Address> address = policy::Address::parse(origin.host);
  return std::ranges::any_of(hosts, [&](const policy::HostRule& rule) {
    return rule.coversPort(origin.port) &&
           (address ? rule.covers(*address) : rule.covers(origin.host));
  });
}

std::vector<const Credential*> Keyring::covering(const Origin& origin) const {
  std::vector<const Credential*> found;
  for (const Credential& credential : credentials_) {
    if (credential.covers(origin)) found.push_back(&credential);
  }
  return found;
}

void Keyring::setKey(size_t index, std::string key) {
  Credential& credential = credentials_.at(index);
  credential.isRenewing = false;
  if (key.empty() || (!credential.keys.empty() && key == credential.keys.front())) return;
  std::erase(credential.keys, key);
  credential.keys.push_front(std::move(key));
  ++credential.edition;
  listDisguises();
}

void Keyring::renew(const Credential& credential) {
  if (credential.keys.size() >= kMaxKeys) {
    throw Refusal(Refusal::BadGateway,
                  fmt::format("the server refused the key, and the credential {} has had the {} "
                              "keys that one run allows; start another run",
                              credential.name, kMaxKeys));
  }
  const size_t index = &credential - credentials_.data();
  if (!std::exchange(credentials_.at(index).isRenewing, true)) askRenewal_(index);
}

bool Keyring::holdsStandIn(std::string_view value, const Credential& credential) {
  return findStandIn(value, credential.standIn).has_value();
}

std::string Keyring::withKey(std::string_view value, const Credential& credential) {
  const std::optional<Place> place = findStandIn(value, credential.standIn);
  if (!place) return std::string(value);
  const std::string& key = credential.keys.at(0);
  if (!place->isBasic) return std::string(place->scheme) + key;

  const std::pair tokens(policy::toBase64(place->before + key + place->after),
                         policy::toBase64(place->before + credential.standIn + place->after));
  if (std::ranges::count(basics_, tokens) == 0) {
    basics_.push_front(tokens);
    if (basics_.size() > kMaxBasics) basics_.pop_back();
    listDisguises();
  }
  return std::string(place->scheme) + tokens.first;
}

// Of all credentials, on every connection: one service may know another's key.
void Keyring::listDisguises() {
  disguises_ = {};
  for (const auto& [sent, written] : basics_) disguises_.add(sent, written);
  for (const Credential& credential : credentials_) {
    for (const std::string& key : credential.keys) disguises_.addKey(key, credential.standIn);
  }
}

}  // namespace netbridge::proxy
