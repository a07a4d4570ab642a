#include "policy/base64.h"

// Cap'n Proto's, because every program has loaded that library already.
#include <kj/encoding.h>

namespace policy {

std::string toBase64(std::string_view bytes) {
  const kj::String text = kj::encodeBase64(kj::arrayPtr(bytes.data(), bytes.size()).asBytes());
  return {text.cStr(), text.size()};
}

std::optional<std::string> fromBase64(std::string_view text) {
  const auto decoded = kj::decodeBase64(kj::arrayPtr(text.data(), text.size()));
  std::string bytes(decoded.begin(), decoded.end());
  // The library passes over white space, missing padding and stray bits.
  if (toBase64(bytes) != text) return std::nullopt;
  return bytes;
}

}  // namespace policy
