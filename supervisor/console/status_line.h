#pragma once

#include <chrono>
#include <string>

#include "ipc/control.capnp.h"

namespace supervisor {

/// As "4/500", or the count alone where the limit is 0.
std::string against(uint64_t count, uint64_t limit);

/// Escaped, and no wider than `columns`. What matters least is left out first.
std::string statusLine(ipc::FromSession::Status::Reader status,
                       std::chrono::system_clock::time_point now, size_t columns);

}  // namespace supervisor
