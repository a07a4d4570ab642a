#include "netbridge/relay/json.h"

#include <boost/json/parser.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace netbridge::relay {
namespace {

// The parser collects a string with escapes in a buffer that doubles, and then copies it.
size_t memoryFor(std::string_view text) {
  return 5 * text.size() + std::min<size_t>(32 * text.size(), 4 << 20) + 1024;
}

}  // namespace

Parsed::Parsed(std::string_view text)
    : memory_(new unsigned char[memoryFor(text)]),
      resource_(memory_.get(), memoryFor(text)),
      value_(&resource_) {
  try {
    json::parser parser(&resource_);
    parser.reset(&resource_);
    json::error_code error;
    parser.write(text, error);
    if (!error) value_ = parser.release();
  } catch (const std::bad_alloc&) {
    value_.emplace_null();
  }
}

const json::value& field(const json::value& object, std::string_view name) {
  static const json::value absent;
  const json::value* found = object.is_object() ? object.get_object().if_contains(name) : nullptr;
  return found == nullptr ? absent : *found;
}

std::string_view textField(const json::value& object, std::string_view name) {
  const json::string* text = field(object, name).if_string();
  return text == nullptr ? std::string_view() : std::string_view(*text);
}

int64_t countField(const json::value& object, std::string_view name) {
  const int64_t* number = field(object, name).if_int64();
  return number == nullptr ? 0 : std::max<int64_t>(*number, 0);
}

bool flagField(const json::value& object, std::string_view name) {
  return field(object, name) == json::value(true);
}

std::string packetOf(std::string_view event, std::string_view payload) {
  return fmt::format(R"(["{}",{}])", event, payload);
}

}  // namespace netbridge::relay
