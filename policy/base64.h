#pragma once

// RFC 4648's first alphabet, with padding and on one line.

#include <optional>
#include <string>
#include <string_view>

namespace policy {

constexpr size_t base64Size(size_t bytes) {
  return (bytes + 2) / 3 * 4;
}

std::string toBase64(std::string_view bytes);

/// Accepts only what toBase64() writes, so that no value has two spellings.
std::optional<std::string> fromBase64(std::string_view text);

}  // namespace policy
