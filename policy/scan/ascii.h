#pragma once

// Classes of bytes. Unlike <cctype>, these ignore the locale and take any char.

#include <algorithm>
#include <string_view>

namespace policy::secret {

constexpr bool isDigit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool isLower(char c) {
  return c >= 'a' && c <= 'z';
}
constexpr bool isUpper(char c) {
  return c >= 'A' && c <= 'Z';
}
constexpr bool isLetter(char c) {
  return isLower(c) || isUpper(c);
}
constexpr bool isAlnum(char c) {
  return isLetter(c) || isDigit(c);
}
constexpr bool isVisible(char c) {
  return c > ' ' && c <= '~';
}
constexpr char toLower(char c) {
  return isUpper(c) ? static_cast<char>(c - 'A' + 'a') : c;
}

constexpr bool isOneOf(char c, std::string_view set) {
  return std::any_of(set.begin(), set.end(), [c](char member) { return member == c; });
}

}  // namespace policy::secret
