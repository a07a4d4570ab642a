#pragma once

// What each process may do. Each profile has a file of its own, which is one table.

#include <string>
#include <vector>

#include "policy/confine/confine.h"

namespace policy {

/// Where the worker finds the project.
constexpr const char* kWorkspace = "/workspace";

/// The one file of certificates that the bridge trusts.
constexpr const char* kTrustedCertificates = "/etc/ssl/certs/ca-certificates.crt";

Profile auditorProfile();

/// For `verify` and `log`, once their input is open.
Profile logReaderProfile();

Profile bridgeProfile(bool network);

Profile supervisorProfile(std::vector<PathGrant> ownFolders);

/// For `diff`, `undo` and `prune`.
Profile undoProfile(std::vector<PathGrant> sessionFolders);

Profile workerProfile(bool writable, const std::string& workspace = kWorkspace);

}  // namespace policy
