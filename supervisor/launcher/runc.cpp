// bwrap > runc > bwrap > helper

#include <unistd.h>

#include <utility>

#include "supervisor/launcher/bundle.h"

namespace supervisor::launcher {

void wrapInRunc(Draft& draft) {
  const std::filesystem::path runc = draft.bounds.requireProgram("runc", draft.order);
  // runc copies the standard streams through pipes, and passes only the next descriptors as they
  // are. So the helper is told where its channel is, and its input is ours, which is /dev/null.
  draft.command.push_back(
      std::to_string(draft.order.pass(std::exchange(draft.order.descriptors.at(0), STDIN_FILENO))));
  policy::Bwrap inner{draft.programFolder + "/bwrap",
                      {{Mount::Writable, "/tmp", "/tmp"}},
                      draft.command,
                      draft.programFolder};
  // A bind mount is read-only if its source is.
  for (const std::string& place : outermostPlaces(draft)) {
    inner.mounts.push_back({Mount::Writable, place, place});
  }
  draft.mountProgram(policy::findBwrap(draft.bounds.distrust(draft.order)));
  addBundle(draft, inner.commandLine());
  // runc will not start without seeing the cgroups. Read-only, it can leave none behind.
  draft.order.mounts.push_back({Mount::ReadOnly, "/sys/fs/cgroup", "/sys/fs/cgroup"});
  // It runs itself again through an overlay on its folder, which would not show a mount there.
  draft.order.mounts.push_back({Mount::Copy, draft.programFolder + "/runc", runc, 0555});
  draft.command = {"runc",
                   "--root",
                   "/tmp/state",
                   "--rootless=true",
                   "run",
                   "--preserve-fds",
                   std::to_string(draft.order.descriptors.size() - 3),
                   "--bundle",
                   kBundleFolder,
                   "worker"};
}

}  // namespace supervisor::launcher
