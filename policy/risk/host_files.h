#pragma once

#include <string_view>

namespace policy {

/// Whether agents take this file's text as their orders, as they do with AGENTS.md.
bool instructsAgents(std::string_view path);

}  // namespace policy
