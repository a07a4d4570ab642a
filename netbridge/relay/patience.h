#pragma once

// How long relays and their servers wait for each other. Safety rests on the order of the first
// three, and on no two clocks showing the same time.

#include <chrono>

namespace netbridge::relay::patience {

using std::chrono::seconds;

/// A relay that has not heard from its store for this long passes nothing on until it has.
constexpr seconds kLease{5};
/// PostgreSQL ends the connection of a relay that is silent for this long, and frees its sessions.
constexpr seconds kWithRelay{10};
/// A statement may have to wait for the locks of such a relay.
constexpr seconds kWithStatement{15};

constexpr seconds kToConnect{5};
constexpr seconds kWithBus{10};
/// It keeps to the limits above, but may have several addresses to try.
constexpr seconds kWithConnector{120};

/// After SIGTERM, for the results of open calls, and for all.
constexpr seconds kToHandOver{8};
constexpr seconds kToDrain{10};

}  // namespace netbridge::relay::patience
