#pragma once

#include "ipc/auditor.capnp.h"
#include "supervisor/helpers/client.h"

namespace supervisor {

class AuditorClient : public Client<ipc::ToAuditor, ipc::FromAuditor> {
 public:
  /// `job` is `record` or `recall`. It returns at once, so that helpers start side by side.
  explicit AuditorClient(const Project& project, const char* job = "record");

  std::vector<std::string> awaitReady() { return wallsIn(awaitFirst(Turn::AuditorStarting)); }

  /// For `open` and `reopen`. Returns the bytes of the key.
  std::string open(ipc::Draft<ipc::ToAuditor>& request, int log);

  /// For `append` and `sync`; the reply is a head. `meanwhile` runs while the auditor works, and
  /// what it throws waits for the reply.
  ipc::Frame write(ipc::Draft<ipc::ToAuditor>& request, const ipc::Callback& meanwhile = {});

  /// The same for several, of which none waits for the reply to the one before. They must be so few
  /// that their replies fit into the socket.
  void writeEach(size_t requests, const std::function<void(size_t, ipc::ToAuditor::Builder)>& fill);

  /// The reply is `recalled`, or `failed` if the log cannot be gone on with.
  ipc::Frame recall(ipc::Draft<ipc::ToAuditor>& request, int log);

 private:
  ipc::Frame receiveSuccess(Turn turn);
};

}  // namespace supervisor
