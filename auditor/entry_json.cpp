#include "auditor/entry_json.h"

#include <nlohmann/json.hpp>

namespace auditor {
namespace {

// Far above what a writer produces. The library recurses as deep as a value nests, and takes
// quadratic time over members and objects.
constexpr int kMaxDepth = 8;
constexpr size_t kMaxMembers = 256;
constexpr size_t kMaxValues = size_t{1} << 18;

}  // namespace

Json parseEntry(std::string_view line) {
  using Event = Json::parse_event_t;
  size_t values = 0;
  size_t members = 0;
  size_t ownMembers = 0;
  const auto watch = [&](int depth, Event event, const Json&) {
    if (event == Event::key || event == Event::object_start) ++members;
    if (event == Event::key && depth == 1) ++ownMembers;
    if (depth > kMaxDepth) throw BadEntry("is nested too deeply");
    if (members > kMaxMembers || ++values > kMaxValues) throw BadEntry("has too many values");
    return true;
  };
  Json entry = Json::parse(line, watch, /*allow_exceptions=*/false);
  // The library takes a NUL for the end of its input.
  if (!entry.is_object() || line.find('\0') != std::string_view::npos) {
    throw BadEntry("is not a JSON object");
  }
  // Two parsers could disagree on which of them counts.
  if (entry.size() != ownMembers) throw BadEntry("has two members of one name");
  return entry;
}

const Json& member(const Json& object, const char* name) {
  static const Json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

std::string textOf(const Json& object, const char* name) {
  const Json& value = member(object, name);
  return value.is_string() ? value.get<std::string>() : "";
}

uint64_t numberOf(const Json& object, const char* name) {
  const Json& value = member(object, name);
  return value.is_number_unsigned() ? value.get<uint64_t>() : 0;
}

std::string toAscii(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace auditor
