// Tokens, which say by their prefix what they are.

#include <re2/re2.h>

#include <mutex>
#include <optional>

#include "policy/scan/ascii.h"
#include "policy/scan/randomness.h"
#include "policy/scan/readers.h"
#include "policy/scan/rules.h"

namespace policy::secret {
namespace {

constexpr double kLeastBits = 36;

// Most sessions meet few of the cues, so each pattern is compiled when it is first needed.
const RE2& restOf(size_t rule) {
  static std::array<std::once_flag, std::size(kRules)> once;
  static std::array<std::optional<RE2>, std::size(kRules)> patterns;
  std::call_once(once[rule], [rule] { patterns[rule].emplace(kRules[rule].rest, RE2::Latin1); });
  return *patterns[rule];
}

// A short prefix also turns up inside words ("task-") and in Base64.
bool isInsideWord(std::string_view text, Span cue) {
  const std::string_view prefix = cue.in(text);
  if (!kAlnum(prefix.front())) return false;
  if (prefix.size() > 5 || (prefix.size() > 3 && prefix.ends_with('_'))) return false;
  const auto before = [&](size_t distance) {
    return distance <= cue.begin ? text[cue.begin - distance] : ' ';
  };
  const bool followsEscape = before(2) == '\\' || before(3) == '%';
  return kAlnum(before(1)) && !followsEscape;
}

// The prefix is strong evidence, so only what is plainly made by hand is let through.
bool looksIssued(std::string_view body) {
  const bool readsAsWords = body.size() >= 20 && wordinessOf(body) > 0.65;
  // A short value could not spare the word that it may hold by chance.
  const double bits = body.size() >= 30 ? entropyOf(withoutWords(body)) : entropyOf(body);
  return !readsAsWords && bits > kLeastBits && !isPlaceholder(body);
}

}  // namespace

Reading readToken(std::string_view text, Span cue, size_t rule) {
  if (isInsideWord(text, cue)) return {};
  const RE2& rest = restOf(rule);
  const int group = rest.NumberOfCapturingGroups();
  std::array<re2::StringPiece, 2> groups;
  if (!rest.Match({text.data(), text.size()}, cue.end, text.size(), RE2::ANCHOR_START,
                  groups.data(), group + 1)) {
    return {};
  }
  const std::string_view body(groups[group].data(), groups[group].size());
  const Span span = Span::of(body, text);
  return {{group == 0 ? cue.begin : span.begin, span.end}, looksIssued(body)};
}

}  // namespace policy::secret
