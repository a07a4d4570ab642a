#include "policy/confine/guest_profile.h"

#include <linux/netlink.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <system_error>

#include "policy/confine/denials.h"
#include "policy/confine/evidence.h"
#include "policy/confine/landlock.h"
#include "policy/confine/seccomp.h"

namespace policy {
namespace {

constexpr Condition socketType(uint32_t type) {
  return {1, 0xf, type};  // The other bits are flags.
}

// The kernel would load a module for each.
constexpr Denial kRareTransports[] = {
    {"socket", EPROTONOSUPPORT, intArgument(2, IPPROTO_DCCP)},
    {"socket", EPROTONOSUPPORT, intArgument(2, IPPROTO_SCTP)},
    {"socket", EPROTONOSUPPORT, intArgument(2, IPPROTO_MPTCP)},
    {"socket", EPROTONOSUPPORT, intArgument(2, 115)},  // L2TP
    {"socket", EPROTONOSUPPORT, intArgument(2, 256)},  // SMC
    {"socket", ESOCKTNOSUPPORT, socketType(SOCK_DCCP)},
    {"socket", ESOCKTNOSUPPORT, intArgument(0, AF_INET), socketType(SOCK_SEQPACKET)},
    {"socket", ESOCKTNOSUPPORT, intArgument(0, AF_INET6), socketType(SOCK_SEQPACKET)},
};

// Among the rest is vsock, which reaches a hypervisor from any network namespace.
constexpr uint32_t kGuestFamilies[] = {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK};
constexpr uint32_t kGuestNetlink[] = {NETLINK_ROUTE, NETLINK_SOCK_DIAG, NETLINK_KOBJECT_UEVENT};

constexpr const char* kFeignedCalls[] = {"chown",     "fchown",    "lchown",   "fchownat",
                                         "setuid",    "setgid",    "setreuid", "setregid",
                                         "setresuid", "setresgid", "setgroups"};

std::vector<Denial> guestDenials() {
  std::vector<Denial> denials(std::begin(kCommonDenials), std::end(kCommonDenials));
  denials.insert(denials.end(), std::begin(kRareTransports), std::end(kRareTransports));
  for (uint32_t bit = 1; bit < 256; bit <<= 1) {
    // A pair is of AF_UNIX, which is 1.
    if (bit != AF_UNIX) denials.push_back({"socketpair", EAFNOSUPPORT, Condition{0, bit, bit}});
    if (bit > AF_NETLINK) denials.push_back({"socket", EAFNOSUPPORT, Condition{0, bit, bit}});
  }
  for (uint32_t number = 0; number < MAX_LINKS; ++number) {
    if (std::ranges::count(kGuestFamilies, number) == 0) {
      denials.push_back({"socket", EAFNOSUPPORT, intArgument(0, number)});
    }
    if (std::ranges::count(kGuestNetlink, number) == 0) {
      denials.push_back(
          {"socket", EPROTONOSUPPORT, intArgument(0, AF_NETLINK), intArgument(2, number)});
    }
  }
  return denials;
}

std::vector<std::string> confineAllBut(std::span<const Denial> denials,
                                       std::span<const std::string> writable,
                                       std::span<const std::string> sockets) {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot set no-new-privs");
  }
  std::vector<std::string> walls = {"seccomp"};
  if (applyGuestLandlock(writable, sockets)) walls.emplace_back("landlock");
  if (isUnderOurAppArmorProfile()) walls.emplace_back("apparmor");
  applySeccompDenials(denials);
  return walls;
}

}  // namespace

std::vector<std::string> confineGuest(std::span<const std::string> writable,
                                      std::span<const std::string> sockets) {
  return confineAllBut(guestDenials(), writable, sockets);
}

std::vector<std::string> confineFileServer(std::span<const std::string> writable,
                                           std::span<const std::string> sockets) {
  // The guest syncs at its end, which must not wait for all that the host has yet to write.
  constexpr const char* kPretended[] = {"geteuid", "setresuid", "setresgid", "setgroups",
                                        "fchown",  "fchownat",  "syncfs"};
  std::vector<Denial> denials = guestDenials();
  std::erase_if(denials, [](const Denial& it) { return std::string_view(it.syscall) == "chroot"; });
  std::vector<std::string> walls = confineAllBut(denials, writable, sockets);
  applySeccompPretences(kPretended);
  return walls;
}

void feignOtherUsers() {
  applySeccompPretences(kFeignedCalls);
}

}  // namespace policy
