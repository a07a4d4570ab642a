#pragma once

#include <chrono>

#include "fsworker/paths/workspace.h"
#include "fsworker/reader/sources.h"
#include "ipc/channel.h"
#include "ipc/inbox.h"
#include "ipc/thread_team.h"

namespace fsworker {

/// Answers the supervisor's requests.
struct Server {
  /// Sends the reply, if the request has one. Only a broken channel or protocol throws.
  void answer(ipc::ToWorker::Reader request) const;

  const Workspace& workspace;
  ipc::Channel& supervisor;
  const ipc::ThreadTeam& team;
  /// For one walk or search.
  std::chrono::seconds timeAllowed{10};
  /// These two are null unless there is a fetcher. The second then reads what the supervisor sends.
  const Sources* remote = nullptr;
  ipc::Inbox* inbox = nullptr;
};

}  // namespace fsworker
