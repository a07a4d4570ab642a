#include "supervisor/run/network/aside.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "supervisor/helpers/launcher.h"

namespace supervisor {

std::pair<ipc::Fd, ipc::Fd> makePacketPair() {
  int ends[2] = {};
  ipc::check(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "socketpair");
  return {ipc::Fd(ends[0]), ipc::Fd(ends[1])};
}

void standAside(std::vector<int> kept) {
  ipc::check(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
  ipc::check(setsid(), "setsid");
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) signal(number, SIG_IGN);
  const int nothing = ipc::check(open("/dev/null", O_RDWR), "/dev/null");
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, standard);
  keepOnly(std::move(kept));
}

}  // namespace supervisor
