#pragma once

// The packets that the relay makes, and the names of those that it gets.

#include <string>
#include <string_view>

#include "netbridge/relay/json.h"
#include "policy/state.h"

namespace netbridge::relay {

struct Event {
  /// The name is empty unless the packet is a list that starts with one.
  static Event in(const Parsed& packet);

  std::string_view name;
  const json::value& payload;
};

/// The `id` of a call or a result as JSON, or "" unless it is a short string or a number.
std::string idOf(const json::value& payload);

/// `id` and `params` are JSON.
std::string callPacket(std::string_view id, std::string_view tool, std::string_view params,
                       bool isMcp);
std::string cancelPacket(std::string_view id);
std::string refusalPacket(std::string_view id, std::string_view message);

/// For a message that is no valid call: an error result if its id can be found, else `ws:error`.
std::string complaintAbout(std::string_view packet);

std::string statusPacket(policy::State state, std::string_view reason);
std::string errorPacket(std::string_view code, std::string_view message);

}  // namespace netbridge::relay
