#pragma once

#include <chrono>
#include <string_view>

namespace policy {

enum class State { Pending, Active, Paused, Disconnected, Completed, Aborted };

/// How long a session may stay disconnected.
constexpr std::chrono::minutes kGracePeriod{5};

bool mayMove(State from, State to);

constexpr bool isFinal(State state) {
  return state == State::Completed || state == State::Aborted;
}

std::string_view name(State state);

}  // namespace policy
