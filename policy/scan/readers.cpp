#include "policy/scan/readers.h"

#include <re2/re2.h>

#include <array>
#include <mutex>
#include <optional>

#include "policy/scan/ascii.h"
#include "policy/scan/randomness.h"
#include "policy/scan/rules.h"

namespace policy::secret {
namespace {

std::string_view slice(std::string_view text, Span span) {
  return text.substr(span.begin, span.end - span.begin);
}

// Most sessions meet few of the cues, so each pattern is compiled when it is first needed.
const RE2& restOf(size_t rule) {
  static std::array<std::once_flag, std::size(kRules)> once;
  static std::array<std::optional<RE2>, std::size(kRules)> patterns;
  std::call_once(once[rule], [rule] { patterns[rule].emplace(kRules[rule].rest, RE2::Latin1); });
  return *patterns[rule];
}

Reading readToken(std::string_view text, size_t rule, Span cue) {
  std::array<re2::StringPiece, 2> groups;
  const RE2& rest = restOf(rule);
  if (!rest.Match({text.data(), text.size()}, cue.end, text.size(), RE2::ANCHOR_START,
                  groups.data(), 1 + rest.NumberOfCapturingGroups())) {
    return {};
  }
  const Span value{cue.begin, cue.end + groups[0].size()};
  const std::string_view body = slice(text, {cue.end, value.end});
  return {value, !isPlaceholder(body) && entropyOf(body) > 36 && wordinessOf(body) < 0.65};
}

Reading readPrivateKey(std::string_view text, Span cue) {
  static const RE2 body(R"([^A-Za-z0-9]{1,40}n?[A-Za-z0-9+/]{40})", RE2::Latin1);
  return {cue, body.Match({text.data(), text.size()}, cue.end, text.size(), RE2::ANCHOR_START,
                          nullptr, 0)};
}

}  // namespace

Reading readAt(std::string_view text, size_t rule, Span cue) {
  if (kRules[rule].reader == Reader::PrivateKey) return readPrivateKey(text, cue);
  return readToken(text, rule, cue);
}

}  // namespace policy::secret
