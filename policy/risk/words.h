// The tables here list their words in one string, with spaces between, to stay readable.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace policy {

inline std::vector<std::string_view> splitWords(std::string_view list, char separator = ' ') {
  std::vector<std::string_view> words;
  while (!list.empty()) {
    words.push_back(list.substr(0, list.find(separator)));
    list.remove_prefix(std::min(words.back().size() + 1, list.size()));
  }
  return words;
}

inline bool listsWord(std::string_view list, std::string_view word) {
  const std::vector<std::string_view> words = splitWords(list);
  return std::ranges::find(words, word) != words.end();
}

}  // namespace policy
