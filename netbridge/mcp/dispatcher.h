#pragma once

// MCP's messages, apart from any transport. It keeps no state: each request says its own era.

#include <string>
#include <variant>

#include "netbridge/message_buffer.h"
#include "netbridge/tool.h"

namespace netbridge::mcp {

enum class Era {
  /// Up to 2025-11-25, where a client starts with `initialize`.
  Handshake,
  /// From 2026-07-28, where each request carries its version.
  Stateless,
};

/// Whom to answer, and how.
struct Caller {
  /// As JSON.
  std::string id = "null";
  Era era = Era::Handshake;
};

struct Ignore {};

struct Response {
  std::string json;
};

struct ToolRequest {
  Caller caller;
  std::string name;
  Json arguments;
  /// Why the message could not be parsed whole, if so.
  std::string fault;
};

struct Cancellation {
  std::string id;
};

using Outcome = std::variant<Ignore, Response, ToolRequest, Cancellation>;

/// Answers what it can by itself. A session that is not `writable` lists no tool that writes.
Outcome dispatch(Message message, bool writable);

/// The response to a ToolRequest.
std::string toolResponse(const Caller& caller, const Reply& reply);

}  // namespace netbridge::mcp
