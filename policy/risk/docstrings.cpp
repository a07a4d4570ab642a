#include "policy/risk/docstrings.h"

#include <algorithm>

namespace policy {
namespace {

size_t endOfLine(std::string_view source, size_t at) {
  while (at < source.size() && source[at] != '\n' && source[at] != '\r') ++at;
  return at;
}

/// Just past the string whose quote is at `at`, or npos if it is never closed.
size_t endOfString(std::string_view source, size_t at) {
  const std::string_view three = source.substr(at, 3);
  const std::string_view quote = three == R"(""")" || three == "'''" ? three : three.substr(0, 1);
  for (at += quote.size(); at < source.size(); at += source[at] == '\\' ? 2 : 1) {
    if (source[at] == quote[0] && source.substr(at).starts_with(quote)) return at + quote.size();
  }
  return std::string_view::npos;
}

/// An `f` before the quote does not pass, as such a string runs what its braces hold.
bool onlyIndents(std::string_view before) {
  if (before.starts_with("\uFEFF")) before.remove_prefix(3);
  if (before.ends_with('r') || before.ends_with('u')) before.remove_suffix(1);
  return before.find_last_not_of(" \t") == std::string_view::npos;
}

}  // namespace

std::vector<std::string_view> findDocstrings(std::string_view source) {
  std::vector<std::string_view> docstrings;
  size_t statement = 0;
  int depth = 0;
  for (size_t at = 0; at < source.size();) {
    const char byte = source[at];
    if (byte == '#') {
      at = endOfLine(source, at);
    } else if (byte == '\\') {
      at += source.substr(at + 1).starts_with("\r\n") ? 3 : 2;
    } else if (byte == '"' || byte == '\'') {
      const bool first = onlyIndents(source.substr(statement, at - statement));
      at = endOfString(source, at);
      if (!first || at == std::string_view::npos) continue;
      const size_t next = std::min(source.find_first_not_of(" \t", at), source.size());
      if (next != endOfLine(source, next)) continue;
      const size_t end = next + (source.substr(next).starts_with("\r\n") ? 2 : 1);
      docstrings.push_back(source.substr(statement, end - statement));
    } else {
      ++at;
      if (byte == '(' || byte == '[' || byte == '{') ++depth;
      if (byte == ')' || byte == ']' || byte == '}') --depth;
      if (byte == '\n' && depth == 0) statement = at;
    }
  }
  return docstrings;
}

}  // namespace policy
