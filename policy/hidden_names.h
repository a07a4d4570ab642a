#pragma once

// Each function looks at the last name of a relative path, which foldCase() has been applied to.

#include <string>
#include <string_view>

namespace policy {

/// Lower case, as far as a case-insensitive file system could match one of our names with it.
std::string foldCase(std::string_view path);

/// `.git` and `.j41`: what is written there runs on the host, or poses as our own records.
bool isReservedName(std::string_view foldedPath);

/// Files and folders that are known to hold credentials.
bool isSecretName(std::string_view foldedPath);

}  // namespace policy
