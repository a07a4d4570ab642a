#pragma once

#include <array>
#include <map>
#include <set>

#include "policy/terminal/filter.h"

namespace policy {

/// Whether a program may set the private mode of this number.
bool isKnownMode(std::string_view number);

/// What a program has switched on in its terminal.
class ScreenModes {
 public:
  void take(const Piece& piece, Effect effect);

  bool isOnOtherScreen() const { return !otherScreen_.empty(); }

  /// What brings an ordinary terminal to these modes, and what takes it back.
  std::string setting() const;
  std::string undoing() const;

 private:
  /// How text is drawn, where that is not as in a shell. Saving the cursor saves this too.
  struct Pen {
    bool isStyled = false;
    bool hasOtherLetters = false;
    bool isShifted = false;

    Pen operator|(const Pen& other) const {
      return {isStyled || other.isStyled, hasOtherLetters || other.hasOtherLetters,
              isShifted || other.isShifted};
    }
  };

  void takeDrawing(const Piece& piece);
  void takeColour(std::string_view body);
  void savePen() { saved_ = saved_ | pen_; }
  void restorePen() { pen_ = pen_ | saved_; }
  void setPrivate(std::string_view number, bool on);
  void setKeyFlags(char marker, std::string_view parameters);

  /// Those that are not as a shell has them.
  std::map<std::string, bool, std::less<>> changed_;
  /// Insertion and newlines, which are not private modes.
  std::set<std::string> textModes_;
  /// The mode by which it went there.
  std::string otherScreen_;
  /// kitty has a stack of these for each screen.
  std::array<std::vector<std::string>, 2> keyFlags_;
  /// The last sequence that chose each, or nothing.
  std::string otherKeys_;
  std::string cursorShape_;
  /// The numbers of the OSCs that give back the colours that it has changed.
  std::set<int> colourResets_;
  bool hasKeypad_ = false;
  bool hasMargins_ = false;
  Pen pen_;
  /// All that it has saved. Terminals differ on which of that a restoring brings back.
  Pen saved_;
};

}  // namespace policy
