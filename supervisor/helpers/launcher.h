#pragma once

// This process's line to the launcher. A command is confined from its first moment, and can start
// no program by itself; see launcher/begin.h.

#include <sys/types.h>

#include <functional>
#include <vector>

#include "policy/confine/confine.h"
#include "supervisor/launcher/message.h"
#include "supervisor/launcher/requests.h"

namespace supervisor {

using launcher::Charter;

/// Holds the line for as long as the command runs, and then waits for the launcher to leave.
class LauncherLine {
 public:
  LauncherLine(ipc::Fd line, pid_t launcher);
  LauncherLine(const LauncherLine&) = delete;
  ~LauncherLine();
};

pid_t launcherId();

/// Returns the rest of the reply, or throws its refusal.
launcher::Message askLauncher(const launcher::Message& request);

/// Before anything is started, and before a file of an agent's is read.
void presentCharter(const Charter& charter);

/// For good.
void narrowLine(launcher::Scope scope);

/// Gives up the line, and then confines this process further, as policy::confine() does.
policy::Confined confineForGood(const policy::Profile& profile,
                                const std::function<void()>& startThreads = {});

/// As fork(), and the copy has a line of its own. One that `takesOver` leaves this process none.
pid_t forkWithLine(launcher::Scope scope = launcher::Scope::Everything, bool takesOver = false);

/// For such a copy: these become its descriptors from 3 on, and it holds no other but its line.
void keepOnly(std::vector<int> descriptors);

/// Opens a folder of another process's, below /proc, as O_PATH. Unset, with errno, if it cannot.
ipc::Fd lookInto(const std::string& path);

/// The descriptor in a reply that has an errno in its place. Unset, with errno, if it has none.
ipc::Fd descriptorIn(launcher::Message reply);

/// As ipc::listenOnLoopback().
std::vector<ipc::Fd> listenOnHost(uint16_t port);

}  // namespace supervisor
