#pragma once

#include <cstdint>
#include <string>

#include "auditor/signing_key.h"
#include "ipc/auditor.capnp.h"
#include "ipc/fd.h"

namespace auditor {

/// Chains, signs and appends the entries of one session. After an exception, give it up: the file
/// may end in a torn line.
class LogWriter {
 public:
  /// Throws unless `log` is an empty regular file, opened for appending.
  LogWriter(ipc::Fd log, const SigningKey& key);

  /// The start comes first and once, and nothing follows the end. Those two and each intent are on
  /// disk when this returns.
  void append(ipc::LogEntry::Reader entry);
  void sync();

  uint64_t count() const { return count_; }
  const std::string& headHash() const { return headHash_; }

 private:
  ipc::Fd log_;
  const SigningKey& key_;
  uint64_t count_ = 0;
  uint64_t syncedCount_ = 0;
  std::string headHash_{kGenesis};
  bool ended_ = false;
};

}  // namespace auditor
