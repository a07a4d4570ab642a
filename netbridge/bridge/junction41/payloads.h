#pragma once

// The JSON of the events that a buyer sends, and of those that only our own relay does.

#include <string>
#include <string_view>
#include <vector>

#include "netbridge/bridge/junction41/credential.h"
#include "netbridge/protocol/tool_call.h"

namespace netbridge::junction41 {

/// What the relay is told on each connect.
struct Announcement {
  /// SPKI PEM.
  std::string publicKey;
  std::string directoryHash;
  std::vector<std::string> allowed;
  std::string mode;
  bool writable = false;
  std::string session;

  static Announcement from(ipc::ToBridge::Announcement::Reader given);
};

std::string authPayload(const Credential& credential);

/// Names at most `maxNames` of the allowed files, and no hidden one: a relay would tell the agent.
std::string preScanPayload(const Announcement& announcement, size_t maxNames);

std::string sessionKeyPayload(const Announcement& announcement);

/// The log's lines go in unchanged, because their very bytes are signed.
std::string auditLogPayload(const Announcement& announcement, std::string_view log);

std::string outcomePayload(ipc::ToBridge::Answer::Reader outcome);

std::string checkpointPayload(ipc::ToBridge::Checkpoint::Reader checkpoint);

/// Whose tools a call means, and whose shape its result has.
enum class Dialect { Junction41, Mcp };

/// `id` is JSON.
std::string resultPayload(std::string_view id, const ToolCall& call, const Reply& reply,
                          ipc::ToBridge::Answer::Reader answer,
                          Dialect dialect = Dialect::Junction41);

/// The 32 bytes of a key in base64; empty if it is none.
std::string decodeKey(std::string_view base64);

/// The payload's very bytes, which are signed, from the event's JSON. Empty unless that is one
/// object on one line, of modest size.
std::string_view attestationIn(std::string_view event);

}  // namespace netbridge::junction41
