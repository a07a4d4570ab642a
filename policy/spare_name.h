#pragma once

// A file that replaces another is first written beside it, under a spare name.

#include <cstdint>
#include <string>
#include <string_view>

namespace policy {

constexpr std::string_view kSpareNames = ".jailbox-*.tmp";

std::string spareName(uint64_t number);
bool isSpareName(std::string_view name);

}  // namespace policy
