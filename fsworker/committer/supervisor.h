#pragma once

#include <string_view>

#include "ipc/channel.h"
#include "ipc/committer.capnp.h"

namespace fsworker {

/// What the committer asks of the supervisor in the middle of a request.
class Supervisor {
 public:
  explicit Supervisor(ipc::Channel& channel) : channel_(channel) {}

  /// Unset if it is missing.
  ipc::Fd openBlob(capnp::Data::Reader hash) const;

  void readSharing(const ipc::Fd& node, ipc::Attributes::Builder attributes) const;

  /// False if the user may not give it that group or those ACLs.
  bool writeSharing(const ipc::Fd& node, ipc::Attributes::Sharing::Reader sharing) const;

  /// Waits for the word that follows each commit: whether the project may be changed.
  bool letsProceed() const;

 private:
  ipc::Frame hear(ipc::Fd* attached = nullptr) const;
  ipc::Frame await(ipc::ToCommitter::Which expected, ipc::Fd* attached = nullptr) const;

  ipc::Channel& channel_;
  /// That word, if it came before the answer to a question.
  mutable std::optional<bool> proceed_;
};

}  // namespace fsworker
