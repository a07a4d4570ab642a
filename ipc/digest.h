#pragma once

#include <string>
#include <string_view>

namespace ipc {

std::string sha256Hex(std::string_view bytes);

/// "sha256:HEX": the name by which messages and the log refer to some bytes.
std::string contentHash(std::string_view bytes);

}  // namespace ipc
