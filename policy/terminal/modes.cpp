#include "policy/terminal/modes.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace policy {
namespace {

constexpr std::string_view kScreenModes[] = {"47", "1047", "1049"};

// Wrapping, and the cursor.
constexpr std::string_view kUsuallyOn[] = {"7", "25"};

constexpr std::string_view kUsuallyOff[] = {
    "1",    "66",                                                    // Keys.
    "5",    "6",    "69",   "2026",                                  // Drawing.
    "9",    "1000", "1002", "1003", "1005", "1006", "1015", "1016",  // The mouse.
    "1004", "2004", "2031", "2048",  // Reports of focus, pastes, colours and size.
};

// These are the user's own choice, or leave nothing behind.
constexpr std::string_view kOtherModes[] = {"3",    "4",    "8",    "12",   "40",   "45",
                                            "67",   "80",   "1007", "1034", "1036", "1039",
                                            "1048", "1070", "2027", "7727", "8452"};

// Deeper than any terminal's own.
constexpr size_t kMaxKeyFlags = 32;

bool lists(const auto& numbers, std::string_view number) {
  return std::ranges::count(numbers, number) > 0;
}

std::string pushing(const std::vector<std::string>& flags) {
  std::string text;
  for (const std::string& it : flags) text += fmt::format("\x1b[>{}u", it);
  return text;
}

std::string popping(const std::vector<std::string>& flags) {
  return flags.empty() ? "" : fmt::format("\x1b[<{}u", flags.size());
}

}  // namespace

bool isKnownMode(std::string_view number) {
  return lists(kScreenModes, number) || lists(kUsuallyOn, number) || lists(kUsuallyOff, number) ||
         lists(kOtherModes, number);
}

void ScreenModes::take(const Piece& piece, Effect effect) {
  const std::string_view body = piece.body;
  if (effect == Effect::Draws && piece.kind != Piece::Text) takeDrawing(piece);
  if (effect == Effect::Signals && piece.kind == Piece::Osc) takeColour(body);
  if (effect != Effect::SetsMode) return;

  const std::string_view parameters = body.substr(1, body.size() - 2);
  if (body == "c") {
    // Not every terminal's reset reaches its palette.
    std::set<int> resets = std::move(colourResets_);
    *this = {};
    colourResets_ = std::move(resets);
  } else if (piece.kind == Piece::Escape) {
    hasKeypad_ = body == "=";
  } else if (body.ends_with('h') || body.ends_with('l')) {
    for (const std::string_view number : splitParameters(parameters)) {
      setPrivate(number, body.ends_with('h'));
    }
  } else if (body.ends_with('u')) {
    setKeyFlags(body.front(), parameters);
  } else if (body.ends_with('q')) {
    cursorShape_ = piece.bytes;
  } else if (body.starts_with(">4")) {
    otherKeys_ = piece.bytes;
  }
}

void ScreenModes::takeDrawing(const Piece& piece) {
  const std::string_view body = piece.body;
  if (piece.kind == Piece::Csi) {
    if (body.ends_with('r') && !body.ends_with("$r")) hasMargins_ = body.size() > 1;
    if (body.ends_with('m')) pen_.isStyled = body != "m" && body != "0m" && body != "00m";
    if (body.ends_with('s') || body.ends_with("#{")) savePen();
    if (body.ends_with('u') || body.ends_with("#}")) restorePen();
    if (body == "4h" || body == "20h") textModes_.emplace(body.substr(0, body.size() - 1));
    if (body.ends_with('l')) textModes_.erase(std::string(body.substr(0, body.size() - 1)));
  } else if (piece.kind != Piece::Osc) {
    if (body.starts_with('(')) pen_.hasOtherLetters = body != "(B";
    if (body == "\x0e" || body == "n" || body == "o") pen_.isShifted = true;
    if (body == "\x0f") pen_.isShifted = false;
    if (body == "7") savePen();
    if (body == "8") restorePen();
  }
}

// Were green to stay the colour of the background, a review would seem to add nothing.
void ScreenModes::takeColour(std::string_view body) {
  constexpr int kPalette = 4;
  constexpr int kFirstDynamic = 10;
  constexpr int kLastDynamic = 19;
  constexpr int kToReset = 100;
  int number = 0;
  std::from_chars(body.data(), body.data() + body.size(), number);
  const auto values = static_cast<int>(std::ranges::count(body, ';'));
  if (number == kPalette) colourResets_.insert(kToReset + kPalette);
  if (values == 0) colourResets_.erase(number);
  // Each further value is for the next colour.
  for (int it = number; it >= kFirstDynamic && it <= kLastDynamic && it < number + values; ++it) {
    colourResets_.insert(kToReset + it);
  }
}

void ScreenModes::setPrivate(std::string_view number, bool on) {
  if (number == "1048" || number == "1049") on ? savePen() : restorePen();
  if (lists(kScreenModes, number)) {
    otherScreen_ = on ? number : "";
    if (!on) keyFlags_[1].clear();
  } else if (on ? lists(kUsuallyOff, number) : lists(kUsuallyOn, number)) {
    changed_.emplace(number, on);
  } else {
    changed_.erase(std::string(number));
  }
}

void ScreenModes::setKeyFlags(char marker, std::string_view parameters) {
  std::vector<std::string>& stack = keyFlags_.at(isOnOtherScreen() ? 1 : 0);
  size_t dropped = marker == '>' ? 0 : 1;
  if (marker == '<')
    std::from_chars(parameters.data(), parameters.data() + parameters.size(), dropped);
  stack.resize(stack.size() - std::min(dropped, stack.size()));
  if (marker != '<' && stack.size() < kMaxKeyFlags) {
    stack.emplace_back(parameters.substr(0, parameters.find(';')));
  }
}

std::string ScreenModes::setting() const {
  std::string text = pushing(keyFlags_[0]);
  if (isOnOtherScreen()) text += fmt::format("\x1b[?{}h{}", otherScreen_, pushing(keyFlags_[1]));
  for (const auto& [number, on] : changed_)
    text += fmt::format("\x1b[?{}{}", number, on ? 'h' : 'l');
  return text + otherKeys_ + cursorShape_ + (hasKeypad_ ? "\x1b=" : "");
}

std::string ScreenModes::undoing() const {
  // Clearing the margins moves the cursor, unless that is saved.
  std::string text = hasMargins_ ? "\0337\x1b[r\0338" : "";
  if (isOnOtherScreen()) text += fmt::format("{}\x1b[?{}l", popping(keyFlags_[1]), otherScreen_);
  text += popping(keyFlags_[0]);
  for (const auto& [number, on] : changed_)
    text += fmt::format("\x1b[?{}{}", number, on ? 'l' : 'h');
  if (!otherKeys_.empty()) text += "\x1b[>4m";
  if (!cursorShape_.empty()) text += "\x1b[0 q";
  if (hasKeypad_) text += "\x1b>";
  for (const int number : colourResets_) text += fmt::format("\x1b]{}\a", number);
  for (const std::string& number : textModes_) text += fmt::format("\x1b[{}l", number);
  // Leaving the other screen brings back the pen that was saved on the way there.
  const Pen pen = isOnOtherScreen() ? pen_ | saved_ : pen_;
  if (pen.isStyled || isOnOtherScreen()) text += "\x1b[0m";
  if (pen.hasOtherLetters) text += "\x1b(B";
  if (pen.isShifted) text += '\x0f';
  return text;
}

}  // namespace policy
