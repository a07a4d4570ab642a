#pragma once

#include <span>

#include "policy/confine/confine.h"

namespace policy {

/// False if the kernel has no Landlock that we can use. Throws if it has, and it fails.
bool applyLandlock(std::span<const PathGrant> grants);

}  // namespace policy
