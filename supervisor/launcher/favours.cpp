#include "supervisor/launcher/favours.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "ipc/loopback.h"

namespace supervisor::launcher {
namespace {

template <typename... Values>
Message granted(const Values&... values) {
  return Message::of(std::string(), values...);
}

Message foundOrErrno(ipc::Fd found) {
  Message reply = granted(found ? 0 : errno);
  if (found) reply.attach(std::move(found));
  return reply;
}

// Unset, with errno, if it fails.
ipc::Fd connectTo(std::string_view name, int type) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (name.size() >= sizeof address.sun_path || (name[0] != '/' && name[0] != '@')) {
    errno = EINVAL;
    return {};
  }
  name.copy(address.sun_path, name.size());
  if (name[0] == '@') address.sun_path[0] = '\0';
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size());
  ipc::Fd made(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  // A peer that has stopped reading must not freeze us.
  const timeval patience{.tv_sec = 1};
  const bool connects =
      made && setsockopt(made.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
      connect(made.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0;
  return connects ? std::move(made) : ipc::Fd();
}

// A name service may need a socket.
Message account() {
  const passwd* user = getpwuid(getuid());
  Words fields = user == nullptr ? Words(3) : Words{user->pw_name, user->pw_dir, user->pw_shell};
  const group* own = getgrgid(getgid());
  fields.emplace_back(own == nullptr ? "" : own->gr_name);
  return granted(fields);
}

// Through a descriptor, which leads where it was checked to, however long the path is.
Message connectToControl(const ipc::Fd& folder, const Bounds& bounds) {
  const ipc::Fd entry(openat(folder.get(), "control", O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!entry) return granted(errno);
  requireAllowed(liesIn(realPathOf(entry.get()), bounds.own), "a socket outside the state folder");
  ipc::Fd session = connectTo(fmt::format("/proc/self/fd/{}", entry.get()), SOCK_STREAM);
  const timeval forEver{};
  if (session) setsockopt(session.get(), SOL_SOCKET, SO_SNDTIMEO, &forEver, sizeof forEver);
  return foundOrErrno(std::move(session));
}

Message listenOn(uint16_t port, const Charter& charter) {
  requireAllowed(charter.runs || charter.servesPage, "to listen");
  Message reply = granted();
  for (ipc::Fd& listener : ipc::listenOnLoopback(port)) reply.attach(std::move(listener));
  return reply;
}

// The asker's own walls still decide what it can do in there.
Message look(const std::string& path) {
  requireAllowed(path.starts_with("/proc/"), "to open " + path);
  return foundOrErrno(ipc::Fd(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)));
}

Message connectToManager() {
  const char* variable = getenv("NOTIFY_SOCKET");
  const std::string name = variable == nullptr ? "" : variable;
  requireAllowed(!name.empty(), "a service manager that is not there");
  ipc::Fd manager = connectTo(name, SOCK_DGRAM);
  if (!manager) ipc::throwErrno(fmt::format("cannot notify the service manager at {}", name));
  return std::move(granted().attach(std::move(manager)));
}

}  // namespace

Message doFavour(Request request, Message& given, const Bounds& bounds) {
  if (request == Request::Account) return account();
  if (request == Request::Connect) return connectToControl(given.takeDescriptor(), bounds);
  if (request == Request::Distrusts) return granted(bounds.distrust({})(given.take<std::string>()));
  if (request == Request::Listen) return listenOn(given.take<uint16_t>(), bounds.charter);
  if (request == Request::Look) return look(given.take<std::string>());
  requireAllowed(request == Request::Notify, "a request that it does not know");
  return connectToManager();
}

}  // namespace supervisor::launcher
