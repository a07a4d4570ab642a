#pragma once

#include <cstdint>
#include <string>

#include "auditor/signing_key.h"
#include "auditor/tally.h"
#include "ipc/auditor.capnp.h"
#include "ipc/fd.h"

namespace auditor {

/// Chains, signs and appends the entries of one session. After an exception, give it up: the file
/// may end in a torn line.
class LogWriter {
 public:
  /// Throws unless `log` is a regular file, opened for appending, that ends at `tail`: by default,
  /// that is empty.
  LogWriter(ipc::Fd log, const SigningKey& key, ipc::Tail::Reader tail = {});

  /// The start or resume comes first and once, and nothing follows the end. Those three are on disk
  /// when this returns, and other entries after sync().
  void append(ipc::LogEntry::Reader entry);
  void sync();

  uint64_t count() const { return count_; }
  const std::string& headHash() const { return headHash_; }
  const Tally& tally() const { return tally_; }

 private:
  ipc::Fd log_;
  const SigningKey& key_;
  /// The entries that earlier keys signed.
  uint64_t inherited_;
  uint64_t count_;
  uint64_t syncedCount_ = 0;
  std::string headHash_;
  Tally tally_;
  bool ended_ = false;
};

}  // namespace auditor
