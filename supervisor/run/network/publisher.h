#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "ipc/fd.h"
#include "supervisor/settings/project.h"

namespace supervisor {

/// Starts the forwarders of published ports. The supervisor gives up its line to the launcher,
/// so this is a copy of it that keeps one for forwarders, and that can be told only port numbers.
class Publisher {
 public:
  /// It forks, so it comes before confinement and before any thread. `namespaces` is the socket in
  /// which jailbox-netns will offer those of the sandbox. No server of a VM's is in that network,
  /// so for one it listens there too, and sends the listeners back through that socket.
  Publisher(const Project& project, int namespaces, bool forVm);
  Publisher(const Publisher&) = delete;
  /// Waits until the ports are free again.
  ~Publisher();

  /// Each gets one answer, in order.
  void ask(const std::set<uint16_t>& ports);

  int fd() const { return socket_.get(); }
  bool hasAnswer() const;
  /// Blocks. Empty if the ports are published, or else why not. Throws if a forwarder has died.
  std::string takeAnswer();

  /// The forwarders then leave.
  void hangUp() { socket_ = {}; }

 private:
  ipc::Fd socket_;
  ipc::Fd process_;
};

}  // namespace supervisor
