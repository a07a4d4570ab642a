#pragma once

#include "ipc/fd.h"

namespace netbridge {

/// Enters a new network namespace, and returns it.
ipc::Fd enterNewNetwork();

/// Sends this process's user and network namespaces to all who call joinNamespaces().
void offerNamespaces(const ipc::Fd& socket);
void joinNamespaces(const ipc::Fd& socket);

}  // namespace netbridge
