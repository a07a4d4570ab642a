#pragma once

#include <functional>
#include <string_view>

#include "policy/state.h"

namespace supervisor {

/// Turns what happens to a session into valid moves of its state.
class Lifecycle {
 public:
  using OnMove = std::function<void(policy::State from, policy::State to, std::string_view reason)>;

  explicit Lifecycle(OnMove onMove) : onMove_(std::move(onMove)) {}

  policy::State state() const { return state_; }
  bool wasActive() const { return wasActive_; }
  bool pausedByBuyer() const { return pausedByBuyer_; }

  /// Takes up a session whose log has `last` as its latest state. Unless that is final, it is
  /// pending again. Any pause counts as the buyer's, who may have added to one of the relay's.
  void restore(std::string_view last, bool paused);

  /// The buyer's commands. Each throws std::invalid_argument where the state does not allow it.
  void pause(std::string_view reason);
  void resume(std::string_view reason);
  void accept(std::string_view reason);

  /// Does nothing once the session has ended.
  void abort(std::string_view reason);

  void setConnected(bool connected, std::string_view reason);

  /// The relay can pause a session, and lift its own pause, but never the buyer's.
  void setPausedByRelay(bool paused);

 private:
  void require(bool allowed, std::string_view command) const;
  void settle(std::string_view reason);
  void moveTo(policy::State target, std::string_view reason);

  OnMove onMove_;
  policy::State state_ = policy::State::Pending;
  bool wasActive_ = false;
  bool connected_ = false;
  bool pausedByBuyer_ = false;
  bool pausedByRelay_ = false;
};

}  // namespace supervisor
