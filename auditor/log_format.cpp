#include "auditor/log_format.h"

#include <sodium.h>

#include <stdexcept>

#include "policy/base64.h"

namespace auditor {
namespace {

static_assert(sizeof(PublicKey) == crypto_sign_PUBLICKEYBYTES);
static_assert(sizeof(Signature) == crypto_sign_BYTES);

constexpr std::string_view kBeforeSignature = R"(,"signature":")";
constexpr std::string_view kAfterSignature = R"("})";

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

void initCrypto() {
  if (sodium_init() < 0) throw std::runtime_error("cannot start libsodium");
}

std::string attachSignature(std::string object, const Signature& signature) {
  object.pop_back();
  object.append(kBeforeSignature)
      .append(policy::toBase64(asBytes(signature)))
      .append(kAfterSignature);
  return object;
}

bool isTornLine(std::string_view bytes, uint64_t seq) {
  // After a power cut, a file can end in zeros where its data did not reach the disk.
  bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
  const std::string opening = R"({"seq":)" + std::to_string(seq) + ',';
  if (!bytes.starts_with(opening)) return opening.starts_with(bytes);
  const size_t end = bytes.find(kAfterSignature, bytes.rfind(kBeforeSignature));
  return end == std::string_view::npos || end + kAfterSignature.size() == bytes.size();
}

bool isSignedBy(std::string_view line, const PublicKey& key) {
  if (!line.ends_with(kAfterSignature)) return false;
  line.remove_suffix(kAfterSignature.size());
  const size_t member = line.rfind(kBeforeSignature);
  if (member == std::string_view::npos) return false;
  const auto signature = policy::fromBase64(line.substr(member + kBeforeSignature.size()));
  if (!signature || signature->size() != sizeof(Signature)) return false;
  const std::string object = std::string(line.substr(0, member)) + '}';
  return crypto_sign_verify_detached(raw(*signature), raw(object), object.size(), key.data()) == 0;
}

}  // namespace auditor
