#include "netbridge/netns/namespaces.h"

#include <sched.h>

#include "ipc/handover.h"
#include "ipc/namespaces.h"

namespace netbridge {

ipc::Fd enterNewNetwork() {
  ipc::check(unshare(CLONE_NEWNET), "cannot make a network namespace for bwrap");
  return ipc::ownNamespace("net");
}

void offerNamespaces(const ipc::Fd& socket) {
  ipc::offerPair(socket, ipc::ownNamespace("user"), ipc::ownNamespace("net"));
}

void joinNamespaces(const ipc::Fd& socket) {
  constexpr std::string_view kFailed = "cannot join the sandbox's network";
  const auto [user, network] = ipc::copyOfferedPair(socket);
  ipc::check(setns(user.get(), CLONE_NEWUSER), kFailed);
  ipc::check(setns(network.get(), CLONE_NEWNET), kFailed);
}

}  // namespace netbridge
