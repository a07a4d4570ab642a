#pragma once

// What a buyer tells the relay, checked and bounded before it is stored.

#include <optional>

#include "netbridge/relay/json.h"
#include "netbridge/relay/store.h"

namespace netbridge::relay {

/// The metadata of an `mcp:result`. Empty for an answer that has no log entry of its own.
std::optional<CallRecord> recordOf(const json::value& result, int64_t nowMs);

std::optional<Checkpoint> checkpointOf(const json::value& payload);

/// From `mode` and `permissions`; what is absent is as in `defaults`. Empty if either is malformed.
std::optional<Terms> termsOf(const json::value& object, Terms defaults);

}  // namespace netbridge::relay
