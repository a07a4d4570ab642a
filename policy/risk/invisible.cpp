#include "policy/risk/invisible.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <string>

#include "policy/text.h"

namespace policy {
namespace {

/// No script needs so many in a row, but a message that is spelled in them does.
constexpr size_t kHiddenTextRun = 8;
constexpr char32_t kBlackFlag = 0x1F3F4;
constexpr char32_t kCancelTag = 0xE007F;

bool within(char32_t character, char32_t first, char32_t last) {
  return character >= first && character <= last;
}

bool isTag(char32_t character) {
  return within(character, 0xE0000, kCancelTag);
}

bool isBidiControl(char32_t character) {
  return within(character, 0x202A, 0x202E) || within(character, 0x2066, 0x2069);
}

bool isOverride(char32_t character) {
  return within(character, 0x202D, 0x202E);
}

bool isRightToLeft(char32_t character) {
  return within(character, 0x590, 0x8FF) || within(character, 0xFB1D, 0xFDFF) ||
         within(character, 0xFE70, 0xFEFC);
}

/// These are letters to a compiler, so one alone makes a name that nobody sees.
bool isFiller(char32_t character) {
  return within(character, 0x115F, 0x1160) || character == 0x3164 || character == 0xFFA0;
}

/// Soft hyphens and C1 controls come from pasted text and wrong encodings.
bool isDebris(char32_t character) {
  return character <= 0xAD;
}

bool isWordCharacter(char32_t character) {
  return within(character | 0x20, 'a', 'z') || within(character, '0', '9') || character == '_';
}

/// Joiners, direction marks, word breaks and variation selectors.
bool shapesText(char32_t character) {
  return within(character, 0x200B, 0x200F) || within(character, 0xFE00, 0xFE0F) ||
         within(character, 0x180B, 0x180F) || within(character, 0xE0100, 0xE01EF) ||
         character == 0x61C || character == 0x34F;
}

/// The flags of England, Scotland and Wales are the only tags in use.
bool spellsFlag(std::u32string_view run) {
  return run == U"\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F" ||
         run == U"\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F" ||
         run == U"\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F";
}

/// `run` is all invisible, and stands between two characters that are not.
const Kind* judge(char32_t before, std::u32string_view run, char32_t after, bool rightToLeft) {
  using std::ranges::all_of;
  using std::ranges::any_of;
  if (before == kBlackFlag && spellsFlag(run)) return nullptr;
  if (any_of(run, isTag) || (run.size() >= kHiddenTextRun && !any_of(run, isDebris))) {
    return &kHiddenText;
  }
  if (any_of(run, isBidiControl)) {
    return rightToLeft && !any_of(run, isOverride) ? &kInvisible : &kBidi;
  }
  if (all_of(run, shapesText)) {
    // Emoji, and the scripts from Hebrew on. The selector also follows ©, and a keycap's digit.
    const bool needed = before >= 0x590 || after >= 0x590 || (before > 0x7F && run == U"\uFE0F");
    const bool marksDirection = rightToLeft && (run == U"\u200E" || run == U"\u200F");
    if (needed || marksDirection) return nullptr;
  }
  if (all_of(run, isDebris)) return &kInvisible;
  const bool inWord = isWordCharacter(before) || isWordCharacter(after);
  const bool isName = any_of(run, isFiller) && before <= 0x7F && after <= 0x7F;
  return inWord || isName ? &kHiddenInWord : &kInvisible;
}

}  // namespace

std::vector<const Kind*> findInvisible(std::string_view line) {
  const std::u32string text = utf8::utf8to32(toValidUtf8(line));
  const bool rightToLeft = std::ranges::any_of(
      text, [](char32_t character) { return isRightToLeft(character) && !isInvisible(character); });
  std::vector<const Kind*> kinds;
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), isInvisible)) != text.end();) {
    const auto end = std::find_if_not(at, text.end(), isInvisible);
    const Kind* kind = judge(at == text.begin() ? U' ' : at[-1], {at, end},
                             end == text.end() ? U' ' : *end, rightToLeft);
    if (kind != nullptr && std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
    at = end;
  }
  return kinds;
}

}  // namespace policy
