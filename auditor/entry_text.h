#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "auditor/log_format.h"
#include "ipc/auditor.capnp.h"

namespace auditor {

/// Where a line stands in its log.
struct Place {
  uint64_t seq;
  std::chrono::system_clock::time_point time;
  std::string_view prevHash;
};

std::string_view operationName(ipc::LogEntry::Operation operation);

/// The bytes to sign: one compact JSON object. Throws for an entry of no known kind.
std::string entryText(ipc::LogEntry::Reader entry, const Place& place, const PublicKey& key);

}  // namespace auditor
