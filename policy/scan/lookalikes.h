#pragma once

// Values that are random, and may stand beside a name such as "token", but are no secret.

#include <string_view>

#include "policy/scan/cues.h"

namespace policy::secret {

/// Whether its form shows it to be a digest, a public key, an address or a file's name.
bool isPublicValue(std::string_view value);

bool isUuid(std::string_view value);

/// Whether `name` is a file or a package, and `value` its checksum.
bool isListedChecksum(std::string_view text, Span name, Span value);

}  // namespace policy::secret
