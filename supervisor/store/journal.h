#pragma once

#include <string_view>

#include "ipc/fd.h"
#include "ipc/worker.capnp.h"

namespace supervisor {

/// The old and new bytes of each change, in one append-only file: a file for each would cost two
/// more syncs. A failed append throws and leaves the journal as it was.
class Journal {
 public:
  static constexpr std::string_view kFile = "changes";
  static constexpr std::string_view kHeader = "jailbox changes 1\n";

  explicit Journal(int sessionFolder);

  void recordIntent(ipc::Change::Reader change);
  void recordOutcome(bool applied);
  void sync();

 private:
  void append(std::string_view bytes);

  ipc::Fd file_;
  off_t size_ = 0;
};

}  // namespace supervisor
