#include "ipc/namespaces.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

namespace ipc {
namespace {

Fd openOwn(const std::string& name, int flags) {
  const std::string path = "/proc/self/" + name;
  return Fd(check(open(path.c_str(), flags | O_CLOEXEC), path));
}

void writeOwn(const std::string& name, std::string_view text) {
  writeAll(openOwn(name, O_WRONLY).get(), text, "cannot write the user namespace's " + name);
}

}  // namespace

void enterNewUserNamespace(int further) {
  const std::string user = std::to_string(geteuid());
  const std::string group = std::to_string(getegid());
  check(unshare(CLONE_NEWUSER | further), "cannot make a user namespace for bwrap");
  writeOwn("setgroups", "deny");
  writeOwn("uid_map", user + ' ' + user + " 1");
  writeOwn("gid_map", group + ' ' + group + " 1");
}

Fd ownNamespace(const std::string& kind) {
  return openOwn("ns/" + kind, O_RDONLY);
}

}  // namespace ipc
