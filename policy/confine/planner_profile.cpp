#include "policy/confine/planner_profile.h"

#include <cap-ng.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

#include "policy/confine/denials.h"
#include "policy/confine/landlock.h"

namespace policy {
namespace {

// Of the types of Unix socket, those with this bit can send to any address without connecting.
constexpr Condition kDatagrams{1, SOCK_DGRAM, SOCK_DGRAM};

constexpr Denial kReachOthers[] = {
    {"ptrace", EPERM},      {"process_vm_readv", EPERM},        {"process_vm_writev", EPERM},
    {"pidfd_getfd", EPERM}, {"socketpair", EACCES, kDatagrams},
};

std::vector<Denial> plannerDenials(const Planner& planner) {
  std::vector<Denial> denials(std::begin(kCommonDenials), std::end(kCommonDenials));
  denials.insert(denials.end(), std::begin(kReachOthers), std::end(kReachOthers));
  if (!planner.executes) denials.insert(denials.end(), {{"execve", EACCES}, {"execveat", EACCES}});
  // Through a Unix socket, the desktop or a daemon would run any program for it.
  if (planner.listens) {
    denials.push_back({"socket", EACCES, intArgument(0, AF_UNIX)});
    return denials;
  }
  denials.insert(denials.end(), {{"connect", EACCES}, {"socket", EACCES, kDatagrams}});
  for (uint32_t bit = AF_UNIX << 1; bit < 256; bit <<= 1) {
    denials.push_back({"socket", EAFNOSUPPORT, Condition{0, bit, bit}});
  }
  return denials;
}

// Root must still read another user's project, make a cgroup, and end a helper of that user's.
bool keepFewCapabilities(const Planner& planner) {
  if (capng_get_caps_process() != 0) return false;
  if (capng_have_permitted_capabilities() == CAPNG_NONE) return true;
  std::vector<unsigned> kept = {CAP_DAC_OVERRIDE, CAP_KILL};
  if (planner.listens) kept.push_back(CAP_NET_BIND_SERVICE);
  std::erase_if(kept, [](unsigned it) { return capng_have_capability(CAPNG_EFFECTIVE, it) != 1; });
  // Only a privileged process may empty its bounding set. No-new-privs makes it moot for others.
  const bool bounds = capng_have_capability(CAPNG_EFFECTIVE, CAP_SETPCAP) == 1 && !planner.listens;
  capng_clear(CAPNG_SELECT_ALL);
  for (const unsigned capability : kept) {
    capng_update(CAPNG_ADD, CAPNG_EFFECTIVE, capability);
    capng_update(CAPNG_ADD, CAPNG_PERMITTED, capability);
  }
  return capng_apply(bounds ? CAPNG_SELECT_BOTH : CAPNG_SELECT_CAPS) == 0;
}

}  // namespace

Planning confinePlanner(const Planner& planner) {
  if (!keepFewCapabilities(planner) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot drop the capabilities");
  }
  applyPlannerLandlock(planner.writable);
  applySeccompDenials(plannerDenials(planner));
  return Planning();
}

}  // namespace policy
