#pragma once

#include <cstdint>
#include <string_view>

#include "auditor/entry_json.h"
#include "ipc/auditor.capnp.h"

namespace auditor {

/// The calls in a log, as an attestation counts them.
struct Tally {
  static Tally from(ipc::Tally::Reader fields);
  void writeTo(ipc::Tally::Builder fields) const;

  void countCall(std::string_view operation, bool blocked);

  /// Counts the entry if it is a call, and says whether it is.
  bool take(const Json& entry);

  uint64_t filesRead = 0;
  uint64_t filesWritten = 0;
  uint64_t commandsRun = 0;
  uint64_t operationsBlocked = 0;
};

}  // namespace auditor
