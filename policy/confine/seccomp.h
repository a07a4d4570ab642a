#pragma once

#include <span>

#include "policy/confine/confine.h"

namespace policy {

/// Binds every thread of the process to these grants and the basic ones.
void applySeccomp(std::span<const std::span<const Grant>> groups);

}  // namespace policy
