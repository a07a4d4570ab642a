#pragma once

#include <span>

#include "policy/confine/confine.h"

namespace policy {

/// False if the kernel has no Landlock that we can use. Throws if it has, and it fails.
bool applyLandlock(std::span<const PathGrant> grants);

/// Likewise, but it leaves reading and executing free.
bool applyPlannerLandlock(std::span<const PathGrant> writable);

/// Likewise, for general programs: they may read and execute all that they see, write only in
/// `writable`, /dev and /proc, and reach no process outside, nor any Unix socket but in `sockets`.
bool applyGuestLandlock(std::span<const std::string> writable,
                        std::span<const std::string> sockets);

}  // namespace policy
