#pragma once

#include <chrono>
#include <optional>

#include "ipc/fd.h"
#include "supervisor/launcher/requests.h"

namespace supervisor {

/// What the launcher has started for us. It is killed with this object.
class Process {
 public:
  static constexpr int kNothing = launcher::Order::kNothing;

  /// Throws if the launcher refuses.
  explicit Process(launcher::Order order);
  Process(Process&&) = default;
  ~Process();

  /// Its status as a shell gives it, or nothing if it still runs after that long.
  std::optional<int> awaitExit(std::chrono::milliseconds patience);

  /// Kills it, and does not wait for the kernel to clear it away.
  void abandon();

  /// Lets it outlive this object.
  void letGo() { pidfd_ = {}; }

  /// Its own, as long as awaitExit() has given no status.
  pid_t id() const { return id_; }

 private:
  pid_t id_ = 0;
  ipc::Fd pidfd_;
  /// Gives its status, if it is the launcher's child and not ours.
  ipc::Fd report_;
  std::optional<int> status_;
};

}  // namespace supervisor
