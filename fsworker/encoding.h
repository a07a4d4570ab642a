#pragma once

#include <string_view>

namespace fsworker {

/// Refuses bytes that are not UTF-8, and says what they seem to be.
void requireText(std::string_view bytes, std::string_view shown);

inline bool looksBinary(std::string_view bytes) {
  return bytes.find('\0') != std::string_view::npos;
}

}  // namespace fsworker
