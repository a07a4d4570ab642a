#pragma once

// All that a client can hold on to. A stranger is a connection that has proved nothing: it is in a
// handshake, sends a request, is idle between requests, or has not been admitted yet.

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace netbridge::relay::bounds {

using std::chrono::seconds;

constexpr size_t kConnections = 16'384;
/// Kept from clients, for the database and the like.
constexpr size_t kSpareDescriptors = 32;
constexpr size_t kStrangers = 512;
/// Strangers that have had an answer, and stay for more.
constexpr size_t kKeptAlive = 2048;
constexpr size_t kStrangersPerAddress = 64;
/// After this long, a stranger gives way to a newcomer for whom there is no room.
constexpr seconds kStrangersTurn{2};

constexpr size_t kHead = 16 << 10;
constexpr int kHeaders = 100;
constexpr size_t kStrangersBody = 64 << 10;
constexpr size_t kStrangersMessage = 4 << 10;
constexpr size_t kStrangersBacklog = 16 << 10;

/// What may wait for one reader.
constexpr size_t backlog(size_t maxPayload) {
  return 2 * maxPayload + (1 << 20);
}

/// For all that is half received, and again for all that waits to be sent.
constexpr size_t memory(size_t maxPayload) {
  return std::max<size_t>(128 << 20, 2 * backlog(maxPayload));
}

/// For the TLS handshake and the first head together, and for each later head.
constexpr seconds kTimeForHead{10};
constexpr seconds kTimeForBody{10};
constexpr seconds kTimeForUpload{120};
/// Longer than the minute for which proxies commonly keep a connection.
constexpr seconds kTimeIdle{75};
constexpr seconds kTimeToJoin{10};
constexpr seconds kTimeWithoutProgress{20};
constexpr seconds kPingInterval{25};
constexpr seconds kPingTimeout{20};
constexpr seconds kTimeForProbe{3};
/// Closing with unread input resets the connection, which may cost the client our last words.
constexpr seconds kTimeToReadRefusal{1};
constexpr seconds kTimeToReadGoodbye{10};

}  // namespace netbridge::relay::bounds
