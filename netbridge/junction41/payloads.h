#pragma once

// The JSON of the events that a buyer sends.

#include <string>
#include <string_view>
#include <vector>

#include "netbridge/junction41/credential.h"
#include "netbridge/tool_call.h"

namespace netbridge::junction41 {

/// What the relay is told on each connect.
struct Announcement {
  /// SPKI PEM.
  std::string publicKey;
  std::string directoryHash;
  std::vector<std::string> hidden;
  std::vector<std::string> allowed;

  static Announcement from(ipc::ToBridge::Announcement::Reader given);
};

std::string authPayload(const Credential& credential);

/// Names at most `maxNames` of the hidden files, and as many of the allowed ones.
std::string preScanPayload(const Announcement& announcement, size_t maxNames);

std::string sessionKeyPayload(const Announcement& announcement);

/// The log's lines go in unchanged, because their very bytes are signed.
std::string auditLogPayload(const Announcement& announcement, std::string_view log);

/// `id` is JSON.
std::string resultPayload(std::string_view id, const ToolCall& call, const Reply& reply,
                          ipc::ToBridge::Answer::Reader answer);

}  // namespace netbridge::junction41
