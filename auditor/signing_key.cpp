#include "auditor/signing_key.h"

#include <sodium.h>

#include <new>

namespace auditor {

SigningKey::SigningKey() : secret_(nullptr, sodium_free) {
  initCrypto();
  secret_.reset(static_cast<unsigned char*>(sodium_malloc(crypto_sign_SECRETKEYBYTES)));
  if (!secret_) throw std::bad_alloc();
  crypto_sign_keypair(public_.data(), secret_.get());
}

std::string SigningKey::sign(std::string object) const {
  Signature signature{};
  crypto_sign_detached(signature.data(), nullptr,
                       reinterpret_cast<const unsigned char*>(object.data()), object.size(),
                       secret_.get());
  return attachSignature(std::move(object), signature);
}

}  // namespace auditor
