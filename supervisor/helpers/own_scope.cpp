#include "supervisor/helpers/own_scope.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "supervisor/helpers/cgroup_site.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/process.h"
#include "supervisor/helpers/sandbox.h"

namespace supervisor {
namespace {

constexpr std::chrono::milliseconds kPatienceWithSystemd{10'000};

// systemd stops a user's units when the last process of their last login is gone. This one idles
// there for as long as we live, so that a detached run outlasts a logout as it would have.
void keepLoginOpen() {
  const pid_t parent = getpid();
  if (ipc::check(fork(), "cannot start a process") != 0) return;
  closefrom(0);
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  while (getppid() == parent) pause();
  _exit(0);
}

// A login over ssh or at a console lies in a cgroup of root's, below which no other can be made.
void leaveLoginForOwnScope(const Project& project) {
  const auto membership = [] { return readKernelFile("/proc/self/cgroup"); };
  if (!mayLeaveLogin(membership(), readKernelFile("/proc/self/mountinfo"))) return;
  if (!policy::findOnPath("busctl", distrustFor(project))) return;
  keepLoginOpen();
  const std::string number = std::to_string(arc4random());
  const std::string unit = fmt::format("jailbox-{}.scope", number);
  Process busctl({"scope",
                  {number, std::to_string(getpid())},
                  std::vector(3, Process::kNothing),
                  project.spellings.roots});
  if (busctl.awaitExit(kPatienceWithSystemd) != 0) return;

  // The answer only says that the move is queued.
  const auto deadline = std::chrono::steady_clock::now() + kPatienceWithSystemd;
  while (!membership().ends_with(unit) && std::chrono::steady_clock::now() < deadline) {
    poll(nullptr, 0, 1);
  }
}

}  // namespace

Cgroup makeCgroup(const Project& project, const Resources& caps) {
  if (!controllersFor(caps).empty()) leaveLoginForOwnScope(project);
  return Cgroup(caps, launcherId());
}

}  // namespace supervisor
