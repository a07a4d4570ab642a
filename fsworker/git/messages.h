#pragma once

#include <string>
#include <string_view>

namespace fsworker::git {

/// A commit or a tag with stand-ins for its secrets, which points to what the original does.
std::string twinOfMessage(std::string_view object, std::string_view key);

}  // namespace fsworker::git
