// The tables follow xterm's "Control Sequences". They list what may pass: terminals keep adding
// ways to move files and to run programs, and none has to be known here to be stopped.

#include "policy/terminal/filter.h"

#include <algorithm>

#include "policy/terminal/modes.h"
#include "policy/text.h"

namespace policy {
namespace {

using enum Effect;
using Check = bool (*)(std::string_view);

constexpr std::string_view kDigits = "0123456789";

bool isMadeOf(std::string_view text, std::string_view alphabet) {
  return text.find_first_not_of(alphabet) == text.npos;
}

bool isAmong(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

bool isAnything(std::string_view) {
  return true;
}

// Not ENQ, which is answered with text, nor CAN, by which terminals know a ZMODEM transfer.
Effect effectOfControl(std::string_view control) {
  if (control == "\a") return Signals;
  return isMadeOf(control, "\b\t\n\v\f\r\x0e\x0f") ? Draws : Unknown;
}

// Not `%` and the space, after which a terminal would take bytes of our UTF-8 for controls.
Effect effectOfEscape(std::string_view body) {
  if (isAmong(body, {"=", ">", "c"})) return SetsMode;
  if (body == "g") return Signals;
  if (body.size() == 1) return isMadeOf(body, "6789DEHMNOno") ? Draws : Unknown;
  return body.size() == 2 && isMadeOf(body.substr(0, 1), "()*+#") ? Draws : Unknown;
}

bool areKnownModes(std::string_view parameters) {
  return std::ranges::all_of(splitParameters(parameters), isKnownMode);
}

// Without mode 2, a terminal is a VT52, whose sequences are different ones.
bool areModesToReset(std::string_view parameters) {
  return std::ranges::all_of(splitParameters(parameters), [](std::string_view mode) {
    return mode != "2" && mode.size() <= 4 && !mode.starts_with('0') && isMadeOf(mode, kDigits);
  });
}

// Insertion, newlines and the cursor of screen(1). Not local echo.
bool isTextMode(std::string_view parameters) {
  return isAmong(parameters, {"4", "20", "34"});
}

// Not 20 and 21, which have the title typed.
bool asksForSize(std::string_view parameters) {
  return isAmong(parameters, {"14", "14;2", "15", "16", "18", "19"});
}

bool stacksTitle(std::string_view parameters) {
  return isAmong(parameters.substr(0, parameters.find(';')), {"22", "23"});
}

// Health, the cursor's place, and whether the colours are dark.
bool asksForStatus(std::string_view parameters) {
  return isAmong(parameters, {"5", "6", "996"});
}

struct CsiRule {
  /// What stands before the parameters, and between them and the final byte.
  std::string_view marker;
  std::string_view intermediates;
  std::string_view finals;
  Effect effect;
  Check check = isAnything;
};

constexpr CsiRule kCsiRules[] = {
    {"", "", "@ABCDEFGHIJKLMPSTXZ`abdefgmrsu", Draws},  // Moving, erasing, scrolling, colours.
    {"?", "", "JKWc", Draws},    // Selective erasing, tab stops, the cursor of Linux's console.
    {"", " ", "@A", Draws},      // Scrolling sideways.
    {"", "'", "}~", Draws},      // Inserting and deleting columns.
    {"", "$", "rtvxz{", Draws},  // Rectangles.
    {"", "\"", "q", Draws},      // Protection from selective erasing.
    {"", "#", "{}", Draws},      // The stack of text attributes.
    {"", "", "hl", Draws, isTextMode},
    // Not `s` and `r`, which save and restore a mode in some terminals, and so hide what is on.
    {"?", "", "h", SetsMode, areKnownModes},
    {"?", "", "l", SetsMode, areModesToReset},
    {"", " ", "q", SetsMode},    // The cursor's shape.
    {"", "!", "p", SetsMode},    // A soft reset.
    {">", "", "mnu", SetsMode},  // How keys are reported, in xterm's way and in kitty's.
    {"<", "", "u", SetsMode},
    {"=", "", "u", SetsMode},
    {"", "", "c", Asks},  // What kind of terminal it is.
    {">", "", "cq", Asks},
    {"?", "", "muS", Asks},  // How it reports keys, and how large a picture may be.
    {"", "$", "p", Asks},    // Whether a mode is set.
    {"?", "$", "p", Asks},
    {"", "", "n", Asks, asksForStatus},
    {"?", "", "n", Asks, asksForStatus},
    {"", "", "t", Asks, asksForSize},
    {"", "", "t", Signals, stacksTitle},
};

Effect effectOfCsi(std::string_view body) {
  const char last = body.back();
  const std::string_view marker = body.substr(0, body[0] >= '<' && body[0] <= '?' ? 1 : 0);
  const std::string_view rest = body.substr(marker.size(), body.size() - marker.size() - 1);
  const std::string_view parameters = rest.substr(0, rest.find_first_not_of("0123456789:;"));
  for (const CsiRule& rule : kCsiRules) {
    if (rule.marker == marker && rule.intermediates == rest.substr(parameters.size()) &&
        rule.finals.find(last) != rule.finals.npos && rule.check(parameters)) {
      return rule.effect;
    }
  }
  return Unknown;
}

// Programs that raise a notification mark it as text by not beginning with a number: 9;7, for one,
// has ConEmu run a program. 9;4 is a progress bar.
bool isNotice(std::string_view text) {
  if (text.starts_with("4;")) return isMadeOf(text, "0123456789;");
  return text.find_first_of(kDigits) != text.find_first_not_of(" +-");
}

// kitty's kind, without the keys that ask for an answer, in which its identifier would come back.
bool isUnansweredNotice(std::string_view text) {
  std::string keys(text.substr(0, text.find(';')));
  std::ranges::replace(keys, ':', ';');
  return std::ranges::all_of(splitParameters(keys), [](std::string_view key) {
    return key.starts_with("i=") ||
           isAmong(key, {"", "d=0", "d=1", "e=0", "e=1", "p=title", "p=body", "a=focus"});
  });
}

// Any other scheme starts a program of the host's at a click. An empty address ends the link.
bool isPlainLink(std::string_view text) {
  const std::string_view address = text.substr(text.find(';') + 1);
  return text.find(';') != text.npos &&
         (address.empty() || isAmong(address.substr(0, address.find(':') + 1),
                                     {"http:", "https:", "file:", "mailto:"}));
}

bool isColourQuestion(std::string_view text) {
  return text.ends_with('?') && isMadeOf(text, "0123456789;?");
}

bool isColour(std::string_view text) {
  return text.find('?') == text.npos;
}

bool isPromptMark(std::string_view text) {
  return isMadeOf(text, "ABCD;0123456789");
}

// With `?` in place of the base64, the terminal would type what the clipboard holds.
bool isClipboardText(std::string_view text) {
  const size_t divider = text.find(';');
  return divider != text.npos && isMadeOf(text.substr(0, divider), "cpqs01234567") &&
         isMadeOf(text.substr(divider + 1),
                  "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=\r\n");
}

struct OscRule {
  std::initializer_list<std::string_view> numbers;
  Effect effect;
  Check check = isAnything;
};

const OscRule kOscRules[] = {
    {{"0", "1", "2"}, Signals},  // The title.
    {{"4", "10", "11", "12", "17", "19"}, Asks, isColourQuestion},
    {{"4", "10", "11", "12", "17", "19", "104", "110", "111", "112", "117", "119"},
     Signals,
     isColour},
    {{"8"}, Draws, isPlainLink},
    {{"9"}, Signals, isNotice},
    {{"99"}, Signals, isUnansweredNotice},
    {{"777"}, Signals, [](std::string_view text) { return text.starts_with("notify;"); }},
    {{"133"}, Signals, isPromptMark},
};

// At a control character, one terminal ends the string and another does not.
bool isPlainString(std::string_view text) {
  constexpr size_t kMaxSize = 4096;
  if (text.size() > kMaxSize || findInvalidUtf8(text) != text.npos) return false;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool isC1 = byte == 0xc2 && static_cast<unsigned char>(text[at + 1]) < 0xa0;
    if (byte < 0x20 || byte == 0x7f || isC1) return false;
  }
  return true;
}

Effect effectOfOsc(std::string_view body) {
  const std::string_view number = body.substr(0, body.find(';'));
  const std::string_view text = body.substr(std::min(number.size() + 1, body.size()));
  if (number == "52") return isClipboardText(text) ? WritesClipboard : Unknown;
  if (!isPlainString(text)) return Unknown;
  for (const OscRule& rule : kOscRules) {
    if (isAmong(number, rule.numbers) && rule.check(text)) return rule.effect;
  }
  return Unknown;
}

// Only a sixel picture. The others program keys, or have the terminal repeat what they asked.
Effect effectOfDcs(std::string_view body) {
  const size_t last = body.find_first_not_of("0123456789;");
  const auto isSixel = [](char byte) {
    return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\r';
  };
  return last != body.npos && body[last] == 'q' && std::ranges::all_of(body, isSixel) ? Signals
                                                                                      : Unknown;
}

}  // namespace

Effect effectOf(const Piece& piece) {
  switch (piece.kind) {
    case Piece::Text:
      return Draws;
    case Piece::Control:
      return effectOfControl(piece.body);
    case Piece::Escape:
      return effectOfEscape(piece.body);
    case Piece::Csi:
      return effectOfCsi(piece.body);
    case Piece::Osc:
      return effectOfOsc(piece.body);
    case Piece::Dcs:
      break;
  }
  return effectOfDcs(piece.body);
}

void TerminalFilter::feed(std::string_view bytes, const OnPassed& onPassed) {
  splitter_.feed(bytes, [&](const Piece& piece) {
    const Effect effect = effectOf(piece);
    if (effect != Unknown && (effect != WritesClipboard || clipboard_)) onPassed(piece, effect);
  });
}

std::string TerminalFilter::feed(std::string_view bytes) {
  std::string passed;
  feed(bytes, [&](const Piece& piece, Effect) { passed += piece.bytes; });
  return passed;
}

}  // namespace policy
