#include "netbridge/json_text.h"

#include <boost/json/serializer.hpp>
#include <fmt/format.h>
#include <openssl/evp.h>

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

std::string toBase64(std::string_view bytes) {
  std::string base64(base64Size(bytes.size()), '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(base64.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return base64;
}

}  // namespace netbridge
