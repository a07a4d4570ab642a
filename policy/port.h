#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace policy {

/// A port to listen on, where 0 asks for any that is free. Nothing unless the text is all digits.
inline std::optional<uint16_t> parsePortOrZero(std::string_view text) {
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  return error == std::errc() && end == text.end() ? std::optional(port) : std::nullopt;
}

/// From 1 to 65535.
inline std::optional<uint16_t> parsePort(std::string_view text) {
  const std::optional<uint16_t> port = parsePortOrZero(text);
  return port == 0 ? std::nullopt : port;
}

}  // namespace policy
