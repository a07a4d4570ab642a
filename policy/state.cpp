#include "policy/state.h"

#include <algorithm>
#include <utility>

namespace policy {

bool mayMove(State from, State to) {
  using enum State;
  constexpr std::pair<State, State> kTransitions[] = {
      {Pending, Active},        // Connected, and the pre-scan is done.
      {Pending, Aborted},       // Given up before that.
      {Active, Paused},         // The buyer pauses.
      {Active, Completed},      // The buyer accepts.
      {Active, Aborted},        // The buyer aborts, or time is up.
      {Active, Disconnected},   // The connection is lost.
      {Paused, Active},         // The buyer resumes.
      {Paused, Aborted},        // The buyer aborts, or time is up.
      {Paused, Disconnected},   // The connection is lost.
      {Disconnected, Active},   // Back within the grace period.
      {Disconnected, Aborted},  // Not back.
  };
  return std::ranges::count(kTransitions, std::pair(from, to)) > 0;
}

std::string_view name(State state) {
  constexpr std::string_view kNames[] = {"pending",      "active",    "paused",
                                         "disconnected", "completed", "aborted"};
  return kNames[static_cast<size_t>(state)];
}

}  // namespace policy
