#pragma once

// The careful pass: whether a secret stands at a cue.

#include <string_view>

#include "policy/scan/cues.h"

namespace policy::secret {

struct Reading {
  /// The value. The rule's cues before its end are skipped even if it is no secret, which keeps
  /// time linear.
  Span value{};
  bool secret = false;
};

Reading readAt(std::string_view text, size_t rule, Span cue);

}  // namespace policy::secret
