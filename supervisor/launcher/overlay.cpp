#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "ipc/namespaces.h"
#include "supervisor/launcher/errands.h"
#include "supervisor/launcher/message.h"

namespace supervisor::launcher {
namespace {

// All that is written through an overlay lands in these, whatever the writer's own walls.
ipc::Fd openOwnFolder(const std::string& path, const Bounds& bounds) {
  ipc::Fd folder(ipc::check(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), path));
  requireAllowed(liesIn(realPathOf(folder.get()), bounds.own), "an overlay in " + path);
  return folder;
}

std::string pathTo(const ipc::Fd& folder) {
  return fmt::format("/proc/self/fd/{}", folder.get());
}

void mountStage(const std::string& stage, const Bounds& bounds, Message& reply) {
  // Relative paths, because the options cannot hold a comma or a colon.
  ipc::check(chdir(stage.c_str()), stage);
  const ipc::Fd upper = openOwnFolder("data/upper", bounds);
  const ipc::Fd work = openOwnFolder("data/work", bounds);
  // On tmpfs before Linux 6.6 the mount would succeed, and fail later.
  ipc::check(setxattr(pathTo(work).c_str(), "user.jailbox", "", 0, 0),
             "it has no extended attributes");
  // A package cache has a layer of whiteouts, for what the sandbox must not read. Without
  // `volatile`, the last unmount syncs the whole file system. An image's layer is worth that.
  const std::string options =
      fmt::format("lowerdir={}lower,upperdir={},workdir={},userxattr,index=off{}",
                  access("screen", F_OK) == 0 ? "screen:" : "", pathTo(upper), pathTo(work),
                  access("durable", F_OK) == 0 ? "" : ",volatile");
  ipc::check(mount("overlay", pathTo(openOwnFolder("data/tree", bounds)).c_str(), "overlay",
                   MS_NOSUID | MS_NODEV, options.c_str()),
             "mount");
  ipc::Fd data = openOwnFolder("data", bounds);
  const unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH;
  reply.attach(ipc::Fd(ipc::check(open_tree(data.get(), "", flags), "open_tree")));
  reply.attach(std::move(data));
}

}  // namespace

void mountOverlays(const Words& stages, const Bounds& bounds) {
  ipc::enterNewUserNamespace(CLONE_NEWNS);
  Message reply;
  reply.attach(ipc::ownNamespace("user")).attach(ipc::ownNamespace("mnt"));
  for (const std::string& stage : stages) mountStage(stage, bounds, reply);
  reply.send(STDIN_FILENO);
}

}  // namespace supervisor::launcher
