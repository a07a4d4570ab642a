#pragma once

#include <functional>

#include "ipc/fd.h"
#include "ipc/loop.h"

namespace supervisor {

/// Delivers the signals that ask us to stop through the loop. Make it before any thread.
class StopSignals {
 public:
  explicit StopSignals(ipc::Loop& loop);

  void handle(std::function<void(int signal)> handler);

 private:
  void await();

  ipc::Fd fd_;
  ipc::Watch watch_;
  std::function<void(int)> handler_;
};

}  // namespace supervisor
