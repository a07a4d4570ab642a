#pragma once

// Each command returns the exit status, or throws what to tell the user.

namespace auditor {

/// The confined child that writes a session's log.
int record();

}  // namespace auditor
