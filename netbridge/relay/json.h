#pragma once

// The relay reads every message that passes, so it uses Boost.JSON, which is several times as fast
// as the bridge's parser.

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/static_resource.hpp>
#include <boost/json/value.hpp>

#include <memory>
#include <string>
#include <string_view>

namespace netbridge::relay {

namespace json = boost::json;

/// Untrusted JSON, parsed within a bound on depth, and on memory in proportion to its size.
class Parsed {
 public:
  explicit Parsed(std::string_view text);

  /// Null if the text was not JSON, or broke a bound.
  const json::value& value() const { return value_; }

 private:
  std::unique_ptr<unsigned char[]> memory_;
  json::static_resource resource_;
  json::value value_;
};

/// With each string of over 2 KiB left empty, which is far quicker than unescaping it.
std::string withoutLongStrings(std::string_view text);

/// Whether it holds no number that overflowed, which could not be written as JSON again.
bool isFinite(const json::value& value);

/// These give null, "", 0 or false for a member that is absent or of another type.
const json::value& field(const json::value& object, std::string_view name);
std::string_view textField(const json::value& object, std::string_view name);
int64_t countField(const json::value& object, std::string_view name);
bool flagField(const json::value& object, std::string_view name);

/// `["name",payload]`, where the payload is JSON already.
std::string packetOf(std::string_view event, std::string_view payload);

}  // namespace netbridge::relay
