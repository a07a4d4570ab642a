#pragma once

#include <memory>
#include <string>

#include "auditor/log_format.h"

namespace auditor {

/// A new Ed25519 key. Its secret half lies between guard pages, is kept out of swap, and is wiped
/// at the end.
class SigningKey {
 public:
  SigningKey();

  const PublicKey& publicKey() const { return public_; }

  /// Returns a compact JSON object with its `signature` member added.
  std::string sign(std::string object) const;

 private:
  std::unique_ptr<unsigned char, void (*)(void*)> secret_;
  PublicKey public_{};
};

}  // namespace auditor
