#pragma once

// The buyer's side of the control socket.

#include <optional>
#include <vector>

#include "ipc/control.capnp.h"
#include "ipc/fd.h"
#include "ipc/frame.h"
#include "ipc/session_record.h"
#include "supervisor/settings/command_line.h"

namespace supervisor {

inline const Option kSessionOption{"session", "ID", "The session (default: this project's)"};

/// Whether `jailbox web` runs this command.
bool actsForPage();

/// What --session names, or else the default session.
ipc::StoredSession meantSession(const Arguments& arguments);

/// The same for `diff` and `undo`, to which the default is one that has changed something. If that
/// passes over another, it says so.
ipc::StoredSession sessionWithChanges(const Arguments& arguments);

/// Empty unless the session is live.
ipc::Fd tryToReach(const ipc::StoredSession& session);

/// Throws, saying what became of the session, unless it is live.
ipc::Fd reach(const ipc::StoredSession& session);

struct LiveSession {
  ipc::FromSession::Status::Reader status() const {
    return frame.as<ipc::FromSession>().getStatus();
  }

  ipc::StoredSession stored;
  ipc::Frame frame;
};

struct RollCall {
  /// Newest first.
  std::vector<LiveSession> answered;
  bool someAreSilent = false;
};

/// Asks each live session for its status; with --session, that one alone.
RollCall callSessions(const Arguments& arguments);

/// Throws, saying why, unless the session is live and answers.
LiveSession callSession(const ipc::StoredSession& session);

/// The connection, once the session has agreed to a request that takes it over. Else it throws.
ipc::Fd takeOver(const ipc::StoredSession& session, ipc::Draft<ipc::ToSession>& request);

/// Confines this process, has the session carry out a request, and prints its reply. Throws if it
/// was refused. After `accept` and `abort`, it returns only once the log is closed.
ExitStatus order(const ipc::StoredSession& session, ipc::Draft<ipc::ToSession>& request);

}  // namespace supervisor
