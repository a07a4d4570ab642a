#pragma once

#include "ipc/fd.h"

namespace ipc {

/// Enters a new user namespace, in which this process has its own IDs and may make others, such as
/// those that the flags of `further` name.
void enterNewUserNamespace(int further = 0);

/// `kind` is its name in /proc/self/ns.
Fd ownNamespace(const std::string& kind);

}  // namespace ipc
