#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "auditor/log_format.h"

namespace auditor {

/// As logs and records spell it: the 32 bytes in base64.
std::string encodeKey(const PublicKey& key);
std::optional<PublicKey> decodeKey(std::string_view base64);

/// As people paste or save it: base64 or SPKI PEM, with any line ends, quotes or byte order mark.
std::optional<PublicKey> parseKey(std::string_view text);

/// A key, or the name of a file that holds one. Throws std::invalid_argument.
PublicKey loadKey(const std::string& keyOrFile);

}  // namespace auditor
