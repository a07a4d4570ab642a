#include "ipc/digest.h"

// OpenSSL hashes five times as fast as libsodium. Its older interface, unlike EVP, loads no
// provider and opens no configuration file, which a confined process could not do.
#define OPENSSL_API_COMPAT 10101

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <span>

namespace ipc {
namespace {

std::string hexOf(std::span<const unsigned char> digest) {
  std::string hex(2 * digest.size(), '0');
  boost::algorithm::hex_lower(digest.begin(), digest.end(), hex.begin());
  return hex;
}

std::string sha1HexOf(std::initializer_list<std::string_view> pieces) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA_CTX context;
  SHA1_Init(&context);
  for (const std::string_view piece : pieces) SHA1_Update(&context, piece.data(), piece.size());
  SHA1_Final(digest.data(), &context);
  return hexOf(digest);
}

}  // namespace

std::string sha256HexOfPieces(const std::function<void(const AddBytes&)>& produce) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX context;
  SHA256_Init(&context);
  produce([&](std::string_view piece) { SHA256_Update(&context, piece.data(), piece.size()); });
  SHA256_Final(digest.data(), &context);
  return hexOf(digest);
}

std::string sha256Hex(std::string_view bytes) {
  return sha256HexOfPieces([&](const AddBytes& add) { add(bytes); });
}

std::string contentHash(std::string_view bytes) {
  return "sha256:" + sha256Hex(bytes);
}

std::string sha1Hex(std::string_view bytes) {
  return sha1HexOf({bytes});
}

std::string gitBlobId(std::string_view bytes) {
  return sha1HexOf({fmt::format("blob {}{}", bytes.size(), '\0'), bytes});
}

}  // namespace ipc
