#include "netbridge/json_text.h"

#include <boost/json/serializer.hpp>
#include <fmt/format.h>

namespace netbridge {

// Boost's serialiser escapes several times faster than nlohmann's.
void appendQuoted(std::string& json, std::string_view text) {
  constexpr size_t kRoomForEnvelope = 64;
  json.reserve(json.size() + text.size() + text.size() / 8 + kRoomForEnvelope);
  boost::json::serializer serializer;
  serializer.reset(boost::json::string_view(text));
  char chunk[1 << 14];
  while (!serializer.done()) json += std::string_view(serializer.read(chunk));
}

std::string quote(std::string_view text) {
  std::string json;
  appendQuoted(json, text);
  return json;
}

size_t escapedSize(std::string_view text) {
  size_t size = 0;
  for (const char byte : text) size += escapedSize(byte);
  return size;
}

std::string jsonArray(const std::vector<std::string>& items) {
  return fmt::format("[{}]", fmt::join(items, ","));
}

}  // namespace netbridge
