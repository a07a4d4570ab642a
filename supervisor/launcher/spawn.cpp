#include "supervisor/launcher/spawn.h"

#include <grp.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "ipc/exec.h"
#include "policy/confine/start_guard.h"

namespace supervisor::launcher {
namespace {

// bwrap's --new-session comes too late to keep Ctrl-C from killing bwrap itself.
void leaveJob(const Launch& launch) {
  ipc::check(setsid(), "setsid");
  ipc::check(chdir("/"), "chdir");
  if (launch.hearsSignals) return;
  // At shutdown every process is signalled, and the auditor must stay to close the log.
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) signal(number, SIG_IGN);
}

void becomeOwner(uid_t user, gid_t group) {
  if (setgroups(0, nullptr) != 0 || setgid(group) != 0 || setuid(user) != 0) {
    ipc::throwErrno("cannot become the project's owner");
  }
}

void setUp(Order& order, const Launch& launch) {
  ipc::check(dup2(order.descriptors.at(STDERR_FILENO), STDERR_FILENO), "dup2");
  if (!launch.isInJob) leaveJob(launch);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (launch.gate && !policy::guardStart(*launch.gate)) ipc::throwErrno("cannot guard the start");
  for (const int door : order.doors) ipc::writeAll(door, "0", "cannot enter the cgroup");
  for (const int space : order.namespaces) ipc::check(setns(space, 0), "cannot enter the stage");
  if (launch.prepare) launch.prepare(order);
  ipc::check(ipc::placeDescriptors(order.descriptors), "cannot pass the descriptors");
  if (!order.owner.empty()) becomeOwner(order.owner.at(0), order.owner.at(1));
}

[[noreturn]] void become(Order& order, const Launch& launch) noexcept try {
  setUp(order, launch);
  if (launch.work) {
    launch.work();
    _exit(EXIT_SUCCESS);
  }
  const std::string& program = launch.words.at(0);
  execve(program.c_str(), ipc::pointersTo(launch.words).data(),
         ipc::pointersTo(launch.environment).data());
  ipc::throwErrno("cannot run " + program);
} catch (const std::exception& error) {
  dprintf(STDERR_FILENO, "%s\n", error.what());
  _exit(EXIT_FAILURE);
}

}  // namespace

Spawned spawn(Order& order, const Launch& launch, bool asSibling) {
  int handle = -1;
  const long flags = SIGCHLD | CLONE_PIDFD | (asSibling ? CLONE_PARENT : 0);
  const long id =
      ipc::check(syscall(SYS_clone, flags, nullptr, &handle, 0, 0), "cannot start a process");
  if (id == 0) become(order, launch);
  return {static_cast<pid_t>(id), ipc::Fd(handle)};
}

}  // namespace supervisor::launcher
