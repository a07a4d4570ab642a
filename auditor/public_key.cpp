#include "auditor/public_key.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "ipc/fd.h"
#include "policy/base64.h"

namespace auditor {
namespace {

using namespace std::string_view_literals;

// RFC 8410: the DER that precedes the 32 bytes in every Ed25519 SubjectPublicKeyInfo.
constexpr auto kSpkiPrefix = "\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00"sv;

// White space, quotes, and what byte order marks and UTF-16 add to ASCII.
constexpr auto kFiller = " \t\r\n\"'\0\xEF\xBB\xBF\xFE\xFF"sv;

// The armour without its spaces, and line ends as JSON spells them.
constexpr std::string_view kWrapping[] = {"-----BEGINPUBLICKEY-----", "-----ENDPUBLICKEY-----",
                                          "\\r", "\\n"};

constexpr size_t kMaxKeyFile = 4096;

std::optional<PublicKey> toKey(std::string_view bytes) {
  PublicKey key{};
  if (bytes.size() != key.size()) return std::nullopt;
  std::ranges::copy(bytes, key.begin());
  return key;
}

[[noreturn]] void throwNoKey(std::string_view subject, std::string_view text) {
  if (text.find("PRIVATE KEY") != std::string_view::npos) {
    throw std::invalid_argument("--key takes a public key, and this is a private one");
  }
  throw std::invalid_argument(
      fmt::format("{}; --key takes one Ed25519 public key, as 44 characters of base64 or as PEM, "
                  "or a file that holds one",
                  subject));
}

}  // namespace

std::string encodeKey(const PublicKey& key) {
  return policy::toBase64(asBytes(key));
}

std::optional<PublicKey> decodeKey(std::string_view base64) {
  return toKey(policy::fromBase64(base64).value_or(""));
}

std::optional<PublicKey> parseKey(std::string_view text) {
  std::string base64(text);
  std::erase_if(base64, [](char c) { return kFiller.find(c) != std::string_view::npos; });
  for (const std::string_view part : kWrapping) {
    for (size_t at = 0; (at = base64.find(part, at)) != std::string::npos;) {
      base64.erase(at, part.size());
    }
  }
  // A double click selects the key without its padding.
  if (base64.size() % 4 == 3) base64 += '=';
  const std::string bytes = policy::fromBase64(base64).value_or("");
  return toKey(bytes.starts_with(kSpkiPrefix) ? bytes.substr(kSpkiPrefix.size()) : bytes);
}

PublicKey loadKey(const std::string& keyOrFile) {
  if (const auto key = parseKey(keyOrFile)) return *key;
  const ipc::Fd file(open(keyOrFile.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) {
    const char* cause = std::strerror(errno);
    throwNoKey(fmt::format("\"{}\" is no key, and no file ({})", keyOrFile, cause), keyOrFile);
  }
  const std::string text = ipc::readAll(file.get(), kMaxKeyFile, "cannot read " + keyOrFile);
  if (const auto key = parseKey(text)) return *key;
  throwNoKey(fmt::format("{} does not hold one key", keyOrFile), text);
}

}  // namespace auditor
