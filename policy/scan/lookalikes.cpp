#include "policy/scan/lookalikes.h"

#include "policy/scan/ascii.h"

namespace policy::secret {
namespace {

constexpr ByteSet kHex = kDigit.with("abcdefABCDEF");
constexpr size_t kSha1Digits = 40;

// clang-format off
constexpr std::string_view kPublicPrefixes[] = {
    "sha1-", "sha256-", "sha384-", "sha512-", "sha1:", "sha256:", "sha512:", "md5-", "md5:",
    "pk_live_", "pk_test_", "pk.eyJ", "sb_publishable_", "phc_", "github:",
};
constexpr std::string_view kAssetEndings[] = {
    ".avif", ".cjs", ".css", ".gif", ".html", ".ico", ".jpeg", ".jpg", ".js", ".json", ".map",
    ".mjs", ".png", ".svg", ".ttf", ".wasm", ".webp", ".woff", ".woff2",
};
// clang-format on

bool isHex(std::string_view text) {
  return kHex.span(text) == text.size();
}

// A private key on the same chains has 64 digits.
bool isChainAddress(std::string_view value) {
  return value.size() == 42 && value.starts_with("0x") && isHex(value.substr(2));
}

// Whether the lines above `name` are a list of SHA-1 sums, as in Podfile.lock. One or two such
// lines could be an ID and its secret.
bool continuesChecksums(std::string_view text, Span name) {
  constexpr size_t kEnoughLines = 3;
  constexpr size_t kFurthest = 512;
  std::string_view above = Span{name.begin - std::min(name.begin, kFurthest), name.begin}.in(text);
  for (size_t line = 0; line < kEnoughLines; ++line) {
    const size_t end = above.rfind('\n');
    if (end == std::string_view::npos) return false;
    above = above.substr(0, end);
    if (above.ends_with('\r')) above.remove_suffix(1);
    if (above.ends_with("CHECKSUMS:")) return true;
    const std::string_view last = above.substr(above.rfind(' ') + 1);
    if (last.size() != kSha1Digits || !isHex(last)) return false;
  }
  return true;
}

}  // namespace

bool isPublicValue(std::string_view value) {
  return std::ranges::any_of(kPublicPrefixes, [&](auto p) { return value.starts_with(p); }) ||
         std::ranges::any_of(kAssetEndings, [&](auto e) { return value.ends_with(e); }) ||
         isChainAddress(value);
}

bool isUuid(std::string_view value) {
  static constexpr ByteSet kUuid = kHex.with("-");
  return value.size() == 36 && kUuid.span(value) == 36 && std::ranges::count(value, '-') == 4;
}

bool isListedChecksum(std::string_view text, Span name, Span value) {
  const std::string_view gap = Span{name.end, value.begin}.in(text);
  if (!isHex(value.in(text)) || gap.find(':') == std::string_view::npos) return false;
  // Two slashes start a comment.
  const std::string_view before = text.substr(0, name.begin);
  if (before.ends_with('/') && !before.ends_with("//")) return true;
  return value.in(text).size() == kSha1Digits && gap == ": " && continuesChecksums(text, name);
}

}  // namespace policy::secret
