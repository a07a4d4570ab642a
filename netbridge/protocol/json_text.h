#pragma once

// Writes JSON as text. Replies are put together this way so that a file is escaped straight from
// the frame that brought it. Text given here must be UTF-8.

#include <string>
#include <string_view>
#include <vector>

namespace netbridge {

/// Appends `text` as a JSON string.
void appendQuoted(std::string& json, std::string_view text);

std::string quote(std::string_view text);

/// What a byte takes up inside a JSON string.
constexpr size_t escapedSize(char byte) {
  constexpr std::string_view kShortEscapes = "\b\f\n\r\t";
  if (static_cast<unsigned char>(byte) >= ' ') return byte == '"' || byte == '\\' ? 2 : 1;
  return kShortEscapes.find(byte) == std::string_view::npos ? 6 : 2;
}

constexpr size_t kWidestEscape = escapedSize('\0');

size_t escapedSize(std::string_view text);

/// A JSON array of `items`, which are JSON already.
std::string jsonArray(const std::vector<std::string>& items);

}  // namespace netbridge
