#pragma once

// What a relay signs when the buyer accepts. jailbox-audit-log(5) describes the format.

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "auditor/tally.h"
#include "auditor/verifier.h"

namespace auditor {

/// What is wrong with a file, worded to follow "the attestation". It may quote the file.
class BadAttestation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A session's terms, which an attestation and the start of a log spell alike.
struct Terms {
  static Terms in(const Json& object);

  std::string mode;
  bool read = false;
  bool write = false;
};

struct Attestation {
  /// Reads a stranger's file, and checks that the key which it names has signed it. Whether that
  /// key is the relay's is left to the caller. Throws BadAttestation.
  static Attestation parse(std::string_view file);

  std::string jobId;
  std::string timestamp;
  PublicKey relayKey{};
  std::vector<PublicKey> sessionKeys;
  /// Empty if the relay never heard of the log's head.
  std::optional<Checkpoint> checkpoint;
  Terms terms;
  Tally tally;
  bool completed = false;
};

struct AttestedCount {
  const char* name;
  uint64_t Tally::*value;
};

constexpr AttestedCount kAttestedCounts[] = {
    {"filesRead", &Tally::filesRead},
    {"filesWritten", &Tally::filesWritten},
    {"commandsRun", &Tally::commandsRun},
    {"operationsBlocked", &Tally::operationsBlocked},
};

}  // namespace auditor
