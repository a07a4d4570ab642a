#pragma once

// For the copies of the supervisor that keep a line to the launcher while the run goes on.

#include <vector>

#include "ipc/fd.h"

namespace supervisor {

/// It keeps the bounds of messages, and unlike a datagram socket, it can send to nobody else.
std::pair<ipc::Fd, ipc::Fd> makePacketPair();

/// Leaves the run's terminal and signals, which are the command's, and its descriptors, which keep
/// its helpers alive. `kept` become the descriptors from 3 on. The copy ends with its original.
void standAside(std::vector<int> kept);

}  // namespace supervisor
