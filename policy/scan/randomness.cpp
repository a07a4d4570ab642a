#include "policy/scan/randomness.h"

#include <array>
#include <cmath>
#include <string>

#include "policy/scan/ascii.h"

namespace policy::secret {
namespace {

// Long enough that a random value does not hold one by chance.
constexpr std::string_view kSampleMarks[] = {
    "example", "placeholder", "redacted", "changeme", "xxxxxx", "your_", "your-", "_here", "-here",
};

// For each letter, those that commonly follow it in English and in identifiers.
constexpr std::string_view kFollowers[26] = {
    "bcdgiklmnprstuvxy",
    "aeiloruy",
    "acehiklortu",
    "adeiosu",
    "acdefglmnpqrstvwxy",
    "aefiloru",
    "aehinru",
    "aeiot",
    "abcdefglmnoprstvz",
    "eos",
    "ei",
    "adeilostuy",
    "abeimopu",
    "acdefginostuv",
    "bcdfgiklmnoprstuvw",
    "aehiloprtu",
    "u",
    "acdegimnorstuvy",
    "acehilopstuy",
    "aehioprstuy",
    "abcelmnprst",
    "aei",
    "aehior",
    "pt",
    "ps",
    "e",
};

bool couldSpell(char first, char second) {
  if (!isLetter(first) || !isLetter(second) || (isLower(first) && isUpper(second))) return false;
  return isOneOf(toLower(second), kFollowers[toLower(first) - 'a']);
}

}  // namespace

bool isPlaceholder(std::string_view value) {
  std::string folded(value);
  std::ranges::transform(folded, folded.begin(), toLower);
  return std::ranges::any_of(
      kSampleMarks, [&](std::string_view mark) { return folded.find(mark) != std::string::npos; });
}

double entropyOf(std::string_view value) {
  std::array<unsigned, 256> counts{};
  double total = 0;
  for (size_t i = 0; i < value.size(); ++i) {
    const int step = i < 2 ? INT8_MAX : value[i] - value[i - 1];
    if (std::abs(step) <= 1 && step == value[i - 1] - value[i - 2]) continue;
    ++counts[static_cast<unsigned char>(value[i])];
    ++total;
  }
  double bits = 0;
  for (const unsigned count : counts) {
    if (count != 0) bits += count * std::log2(total / count);
  }
  return bits;
}

double wordinessOf(std::string_view value) {
  double pairs = 0;
  double spelled = 0;
  for (size_t i = 1; i < value.size(); ++i) {
    if (!isAlnum(value[i - 1]) || !isAlnum(value[i])) continue;
    ++pairs;
    if (couldSpell(value[i - 1], value[i])) ++spelled;
  }
  return pairs == 0 ? 1 : spelled / pairs;
}

}  // namespace policy::secret
