#pragma once

#include <fmt/core.h>

#include <optional>
#include <string_view>

#include "policy/refusal.h"

namespace fsworker {

using policy::Reason;

template <typename... Args>
[[noreturn]] void refuse(Reason reason, fmt::format_string<Args...> message, Args&&... args) {
  throw policy::Refused(reason, fmt::format(message, std::forward<Args>(args)...));
}

/// Throws the outcome of a policy check, if there is one.
void enforce(std::optional<policy::Refusal> refusal);

policy::Refusal changedMeanwhile(std::string_view path);

/// What to tell the agent about the exception that is being handled.
policy::Refusal currentRefusal(std::string_view path);

}  // namespace fsworker
