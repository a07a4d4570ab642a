#pragma once

#include <iterator>
#include <random>
#include <string>

namespace support {

/// Seeded choices for property tests, the same on every machine.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  size_t below(size_t limit) { return engine_() % limit; }

  auto pick(const auto& items) { return items[below(std::size(items))]; }

  /// From `least` to `most` of the pieces, with `separator` between them.
  std::string join(const auto& pieces, size_t least, size_t most, std::string_view separator = "") {
    std::string text;
    for (size_t left = least + below(most - least + 1); left > 0; --left) {
      text.append(pick(pieces)).append(left > 1 ? separator : "");
    }
    return text;
  }

  std::string bytes(size_t most) {
    std::string text(below(most + 1), '\0');
    for (char& byte : text) byte = static_cast<char>(engine_());
    return text;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace support
