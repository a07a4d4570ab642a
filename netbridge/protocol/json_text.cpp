#include "netbridge/protocol/json_text.h"

#include <fmt/format.h>

#include <array>

namespace netbridge {
namespace {

/// What a byte becomes inside a JSON string. Each is copied whole, which takes no branch.
struct Spelling {
  char text[7];
  uint8_t size;
};

constexpr std::array<Spelling, 256> kSpellings = [] {
  constexpr std::string_view kDigits = "0123456789abcdef";
  constexpr std::string_view kShort = "\"\"\\\\\bb\ff\nn\rr\tt";
  std::array<Spelling, 256> all{};
  for (size_t byte = 0; byte < all.size(); ++byte) {
    all[byte] = byte < ' '
                    ? Spelling{{'\\', 'u', '0', '0', kDigits[byte >> 4], kDigits[byte & 15]}, 6}
                    : Spelling{{static_cast<char>(byte)}, 1};
  }
  for (size_t at = 0; at < kShort.size(); at += 2) all[kShort[at]] = {{'\\', kShort[at + 1]}, 2};
  return all;
}();

// Whether none of eight bytes is a control, a quote or a backslash. Each term borrows for one kind.
constexpr bool isSpelledAsItIs(uint64_t word) {
  constexpr uint64_t kEach = 0x0101010101010101;
  const uint64_t borrows =
      (word - kEach * ' ') | ((word ^ kEach * '"') - kEach) | ((word ^ kEach * '\\') - kEach);
  return (borrows & ~word & kEach * 0x80) == 0;
}

// `out` has room for the widest escapes, and a Spelling more. Fortified, std::memcpy would be a
// call.
char* spell(std::string_view text, char* out) {
  for (const unsigned char byte : text) {
    __builtin_memcpy(out, &kSpellings[byte], sizeof(Spelling));
    out += kSpellings[byte].size;
  }
  return out;
}

char* spellByWords(std::string_view text, char* out) {
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    __builtin_memcpy(&word, text.data(), sizeof word);
    __builtin_memcpy(out, &word, sizeof word);
    out = isSpelledAsItIs(word) ? out + sizeof word : spell({text.data(), sizeof word}, out);
  }
  return spell(text, out);
}

}  // namespace

// Boost.JSON takes several times as long, which was a quarter of a large read.
void appendQuoted(std::string& json, std::string_view text) {
  constexpr size_t kRoomForEnvelope = 64;
  constexpr size_t kPart = 512;
  json.reserve(json.size() + text.size() + text.size() / 8 + kRoomForEnvelope);
  json += '"';
  for (size_t start = 0; start < text.size(); start += kPart) {
    char chunk[kPart * kWidestEscape + sizeof(Spelling)];
    json.append(chunk, spellByWords(text.substr(start, kPart), chunk));
  }
  json += '"';
}

std::string quote(std::string_view text) {
  std::string json;
  appendQuoted(json, text);
  return json;
}

size_t escapedSize(std::string_view text) {
  size_t size = 0;
  for (const char byte : text) size += escapedSize(byte);
  return size;
}

std::string jsonArray(const std::vector<std::string>& items) {
  return fmt::format("[{}]", fmt::join(items, ","));
}

}  // namespace netbridge
