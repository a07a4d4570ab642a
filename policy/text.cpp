#include "policy/text.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cctype>
#include <cstring>

namespace policy {
namespace {

struct Range {
  char32_t first;
  char32_t last;
};

// Unicode's default-ignorable code points, with the C1 controls and the line separators.
constexpr Range kInvisible[] = {
    {0x80, 0x9F},       {0xAD, 0xAD},       {0x34F, 0x34F},     {0x61C, 0x61C},   {0x115F, 0x1160},
    {0x17B4, 0x17B5},   {0x180B, 0x180F},   {0x200B, 0x200F},   {0x2028, 0x202E}, {0x2060, 0x206F},
    {0x3164, 0x3164},   {0xFE00, 0xFE0F},   {0xFEFF, 0xFEFF},   {0xFFA0, 0xFFA0}, {0xFFF0, 0xFFFB},
    {0x1BCA0, 0x1BCA3}, {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF},
};

bool isContinuation(char byte) {
  return (byte & 0xC0) == 0x80;
}

void appendEscaped(std::string& out, char32_t character) {
  const auto code = static_cast<uint32_t>(character);
  if (character == '\n' || character == '\r' || character == '\t') {
    out += character == '\n' ? "\\n" : character == '\r' ? "\\r" : "\\t";
  } else if (character < ' ' || character == 0x7F) {
    out += fmt::format("\\x{:02x}", code);
  } else if (isInvisible(character)) {
    out += fmt::format("\\u{{{:x}}}", code);
  } else {
    utf8::append(character, out);
  }
}

size_t skipAscii(std::string_view bytes, size_t at) {
  constexpr uint64_t kHighBits = 0x8080'8080'8080'8080;
  for (uint64_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    if ((word & kHighBits) != 0) break;
  }
  while (at < bytes.size() && isascii(bytes[at])) ++at;
  return at;
}

}  // namespace

size_t findInvalidUtf8(std::string_view bytes) {
  // Source is nearly all ASCII, which needs no decoding. An ASCII byte always ends a character.
  for (size_t at = skipAscii(bytes, 0); at < bytes.size();) {
    const auto* end = std::find_if(bytes.begin() + at, bytes.end(), isascii);
    const auto* invalid = utf8::find_invalid(bytes.begin() + at, end);
    if (invalid != end) return invalid - bytes.begin();
    at = skipAscii(bytes, end - bytes.begin());
  }
  return std::string_view::npos;
}

std::string toValidUtf8(std::string_view bytes) {
  std::string valid;
  for (size_t bad = 0; (bad = findInvalidUtf8(bytes)) != std::string_view::npos;) {
    valid.append(bytes.substr(0, bad)).append("\uFFFD");
    bytes.remove_prefix(bad + 1);
  }
  return valid.append(bytes);
}

std::string_view clipUtf8(std::string_view text, size_t maxBytes) {
  if (text.size() <= maxBytes) return text;
  // A character has at most three bytes after its first.
  for (int back = 0; back < 3 && maxBytes > 0 && isContinuation(text[maxBytes]); ++back) --maxBytes;
  return text.substr(0, maxBytes);
}

bool isInvisible(char32_t character) {
  return character > 0x7F && std::ranges::any_of(kInvisible, [&](const Range& range) {
           return character >= range.first && character <= range.last;
         });
}

size_t invisiblePrefix(std::string_view bytes) {
  size_t size = 1;
  while (size < std::min<size_t>(4, bytes.size()) && isContinuation(bytes[size])) ++size;
  const bool wide = size > 1 && findInvalidUtf8(bytes.substr(0, size)) == std::string_view::npos;
  return wide && isInvisible(utf8::unchecked::peek_next(bytes.begin())) ? size : 0;
}

std::string escapeForTerminal(std::string_view bytes) {
  std::string out;
  while (!bytes.empty()) {
    const std::string_view valid = bytes.substr(0, findInvalidUtf8(bytes));
    for (const auto* at = valid.begin(); at != valid.end();) {
      appendEscaped(out, utf8::unchecked::next(at));
    }
    bytes.remove_prefix(valid.size());
    if (bytes.empty()) break;
    out += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()));
    bytes.remove_prefix(1);
  }
  return out;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

}  // namespace policy
