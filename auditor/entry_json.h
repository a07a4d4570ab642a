#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace auditor {

using Json = nlohmann::ordered_json;

/// What is wrong with a line, worded to follow "entry 7".
class BadEntry : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads a stranger's line as a JSON object of bounded size and depth. Throws BadEntry.
Json parseEntry(std::string_view line);

/// Null if `object` is no object, or lacks the member.
const Json& member(const Json& object, const char* name);

/// Empty unless the member is a string.
std::string textOf(const Json& object, const char* name);

/// 0 unless the member is a whole number.
uint64_t numberOf(const Json& object, const char* name);

/// One line of ASCII, so that no name in it can steer a terminal or pass for a line end.
std::string toAscii(const Json& value);

}  // namespace auditor
