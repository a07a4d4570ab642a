#include "netbridge/relay/relay_key.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <sodium.h>

#include <memory>
#include <stdexcept>

#include "auditor/log_format.h"
#include "auditor/public_key.h"

namespace netbridge::relay {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

int noPassphrase(char*, int, int, void*) {
  return -1;
}

}  // namespace

std::string RelayKey::generate() {
  const Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const Bio text(BIO_new(BIO_s_secmem()), BIO_free);
  if (!key || !text ||
      PEM_write_bio_PrivateKey(text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) != 1) {
    throw std::runtime_error("cannot make a key");
  }
  char* bytes = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(text.get(), &bytes));
  return {bytes, size};
}

RelayKey::RelayKey(std::string_view pem) {
  auditor::initCrypto();
  const Bio text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  const Key key(
      text ? PEM_read_bio_PrivateKey(text.get(), nullptr, noPassphrase, nullptr) : nullptr,
      EVP_PKEY_free);
  unsigned char seed[crypto_sign_SEEDBYTES];
  size_t size = sizeof seed;
  if (!key || EVP_PKEY_is_a(key.get(), "ED25519") != 1 ||
      EVP_PKEY_get_raw_private_key(key.get(), seed, &size) != 1) {
    throw std::runtime_error("the relay's key is not an Ed25519 private key as unencrypted PEM");
  }
  auditor::PublicKey shown{};
  crypto_sign_seed_keypair(shown.data(), secret_.data(), seed);
  sodium_memzero(seed, sizeof seed);
  publicKey_ = auditor::encodeKey(shown);
}

RelayKey::~RelayKey() {
  sodium_memzero(secret_.data(), secret_.size());
}

std::string RelayKey::sign(std::string object) const {
  auditor::Signature signature{};
  crypto_sign_detached(signature.data(), nullptr,
                       reinterpret_cast<const unsigned char*>(object.data()), object.size(),
                       secret_.data());
  return auditor::attachSignature(std::move(object), signature);
}

std::array<unsigned char, 32> RelayKey::derive(std::string_view purpose) const {
  std::array<unsigned char, 32> derived{};
  crypto_generichash(derived.data(), derived.size(),
                     reinterpret_cast<const unsigned char*>(purpose.data()), purpose.size(),
                     secret_.data(), secret_.size());
  return derived;
}

std::string publicKeyIn(std::string_view pem) {
  const auto key = pem.size() < 1024 ? auditor::parseKey(pem) : std::nullopt;
  return key ? auditor::encodeKey(*key) : "";
}

}  // namespace netbridge::relay
