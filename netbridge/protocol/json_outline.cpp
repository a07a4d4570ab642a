#include "netbridge/protocol/json_outline.h"

#include <algorithm>

namespace netbridge {
namespace {

// In both protocols, the first two levels say who asks for which tool, and the third holds the
// arguments.
constexpr size_t kKeptDepth = 3;
constexpr size_t kMaxString = 1024;
constexpr size_t kMaxOutline = 64 << 10;

bool isPlain(char byte) {
  return byte >= ' ' && byte <= '~' && byte != '\\';
}

}  // namespace

void JsonOutline::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    // Of a string that is too long to keep, all that matters is which quote ends it.
    if (inString_ && string_.size() > kMaxString && !afterBackslash_) {
      const std::string_view passed = bytes.substr(0, bytes.find('"'));
      afterBackslash_ = (passed.size() - (passed.find_last_not_of('\\') + 1)) % 2 == 1;
      bytes.remove_prefix(passed.size());
      if (bytes.empty()) return;
    }
    inString_ ? feedString(bytes.front()) : feedStructure(bytes.front());
    bytes.remove_prefix(1);
  }
}

void JsonOutline::feedString(char byte) {
  if (byte != '"' || afterBackslash_) {
    afterBackslash_ = byte == '\\' && !afterBackslash_;
    if (string_.size() <= kMaxString) string_ += byte;
    return;
  }
  // An argument that is not plain may be the very reason why the message cannot be parsed.
  const bool suspect = depth_ == kKeptDepth && !std::ranges::all_of(string_, isPlain);
  if (!suspect && string_.size() <= kMaxString) keep(string_);
  keep("\"");
  string_.clear();
  inString_ = false;
}

void JsonOutline::feedStructure(char byte) {
  if (byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n') return;
  if (byte == '[' || byte == '{') {
    if (depth_ <= kKeptDepth && text_.size() < kMaxOutline) text_ += byte;
    deepest_ = std::max(deepest_, ++depth_);
    ++separators_;
  } else if (depth_ > 0) {
    inString_ = byte == '"';
    if (byte == ',') ++separators_;
    if (byte == ']' || byte == '}') --depth_;
    keep({&byte, 1});
  }
}

void JsonOutline::keep(std::string_view bytes) {
  if (depth_ <= kKeptDepth && text_.size() < kMaxOutline) text_ += bytes;
}

}  // namespace netbridge
