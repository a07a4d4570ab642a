#include "supervisor/core/service_manager.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <cstddef>
#include <system_error>

#include "policy/text.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {

ServiceManager ServiceManager::fromEnvironment() {
  ServiceManager manager;
  const char* name = getenv("NOTIFY_SOCKET");
  try {
    if (name == nullptr || *name == '\0') return manager;
    manager.socket_ =
        askLauncher(launcher::Message::of(launcher::Request::Notify)).takeDescriptor();
  } catch (const std::runtime_error& error) {
    showWarning(error.what());
  }
  return manager;
}

void ServiceManager::report(policy::State state, std::string_view reason) const {
  if (!socket_) return;
  // The reason may quote the relay, and a newline in it would start another assignment.
  std::string text = fmt::format("STATUS={} ({})\n", name(state),
                                 policy::escapeForTerminal(policy::clipUtf8(reason, 200)));
  if (state == policy::State::Active) text += "READY=1\n";
  if (isFinal(state)) text += "STOPPING=1\n";
  iovec part{text.data(), text.size()};
  const msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  // The session does not depend on being heard.
  sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
}

}  // namespace supervisor
