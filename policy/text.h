#pragma once

#include <string>
#include <string_view>

namespace policy {

/// The offset of the first byte that is not part of valid UTF-8, or npos.
size_t findInvalidUtf8(std::string_view bytes);

/// With U+FFFD in place of what is not UTF-8.
std::string toValidUtf8(std::string_view bytes);

/// At most `maxBytes` from the start, without splitting a character.
std::string_view clipUtf8(std::string_view text, size_t maxBytes);

/// The only way for untrusted text to reach a terminal. The result is one line, in which controls,
/// bidi overrides, invisible characters and stray bytes are spelled out: `\n`, `\x1b`, `\u{202e}`.
std::string escapeForTerminal(std::string_view bytes);

/// Whether a character shows as nothing, or changes how those around it are shown.
bool isInvisible(char32_t character);

/// The size of the invisible character that `bytes` starts with, or 0.
size_t invisiblePrefix(std::string_view bytes);

/// Without ASCII white space at either end.
std::string_view trim(std::string_view text);

}  // namespace policy
