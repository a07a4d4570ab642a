#pragma once

#include <string_view>
#include <vector>

namespace policy {

/// The whole lines of each string that is a Python statement by itself, in order.
std::vector<std::string_view> findDocstrings(std::string_view source);

}  // namespace policy
