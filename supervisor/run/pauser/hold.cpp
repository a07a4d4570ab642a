#include "supervisor/run/pauser/hold.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>
#include <utility>

namespace pauser {
namespace {

std::vector<pid_t> childrenOf(pid_t thread) {
  std::ifstream list(fmt::format("/proc/{0}/task/{0}/children", thread));
  return {std::istream_iterator<pid_t>(list), {}};
}

std::vector<pid_t> threadsOf(pid_t process) {
  std::vector<pid_t> ids;
  std::error_code gone;
  std::filesystem::directory_iterator it(fmt::format("/proc/{}/task", process), gone);
  for (; it != end(it); it.increment(gone)) ids.push_back(std::stoi(it->path().filename()));
  return ids;
}

// Its child would be born free. A parent in vfork() waits for its child instead, which is held.
bool isForking(pid_t thread) {
  long call = -1;
  unsigned long flags = 0;
  std::ifstream(fmt::format("/proc/{}/syscall", thread)) >> call >> std::hex >> flags;
  return call == SYS_clone && (flags & CLONE_VFORK) == 0;
}

// Returns what waitpid() does.
pid_t letGo(pid_t which) {
  int status = 0;
  const pid_t id = waitpid(which, &status, WNOHANG | __WALL);
  // Without an event in the upper half, it stopped on its way to a signal, which it must still get.
  const long signal = status >> 16 == 0 ? WSTOPSIG(status) : 0;
  if (id > 0 && WIFSTOPPED(status)) ptrace(PTRACE_DETACH, id, nullptr, signal);
  return id;
}

}  // namespace

struct Hold::Status {
  /// Nothing if the thread is gone.
  static std::optional<Status> of(pid_t id) {
    Status status;
    std::ifstream lines(fmt::format("/proc/{}/status", id));
    for (std::string key, value; lines >> key && std::getline(lines, value);) {
      if (key == "State:") status.state = value.at(1);
      if (key == "Tgid:") status.process = std::stoi(value);
      if (key == "PPid:") status.parent = std::stoi(value);
      if (key == "TracerPid:") status.tracer = std::stoi(value);
      if (key == "Threads:") status.threads = std::stoul(value);
      if (key.ends_with("voluntary_ctxt_switches:")) status.switches += std::stol(value);
    }
    return status.process != 0 ? std::optional(status) : std::nullopt;
  }

  char state = 0;
  pid_t process = 0;
  pid_t parent = 0;
  pid_t tracer = 0;
  size_t threads = 0;
  long switches = 0;
};

bool Hold::tighten() {
  if (known_.insert(first_).second) threads_.push_back({first_});
  bool still = true;
  // Children first: an orphan moves only upwards, and so cannot slip from unread to read.
  for (size_t index = threads_.size(); index-- > 0;) still = examine(index) && still;
  std::erase_if(threads_, [&](const Thread& thread) { return !known_.contains(thread.id); });
  return still;
}

bool Hold::examine(size_t index) {
  const pid_t id = threads_[index].id;
  const std::optional<Status> status = Status::of(id);
  if (!status) {
    known_.erase(id);
    return false;
  }
  bool still = stop(id, *status);
  still = std::exchange(threads_[index].switches, status->switches) == status->switches && still;
  if (id == status->process) {
    // A listing can miss a thread while others end. The count cannot.
    const std::vector<pid_t> ids = threadsOf(id);
    still = !adopt(ids) && ids.size() == status->threads && still;
  }
  return !adopt(childrenOf(id)) && still;
}

// True if any of them is new.
bool Hold::adopt(const std::vector<pid_t>& ids) {
  bool found = false;
  for (const pid_t id : ids) {
    if (known_.contains(id)) continue;
    found = true;
    const std::optional<Status> status = Status::of(id);
    // By now the number may be that of a stranger.
    if (!status || !(known_.contains(status->process) || known_.contains(status->parent))) continue;
    stop(id, *status);
    known_.insert(id);
    threads_.push_back({id});
  }
  return found;
}

// True if it had been stopped already.
bool Hold::stop(pid_t id, const Status& status) {
  if (status.state == 't' || status.state == 'Z') return true;
  if (status.tracer == 0) {
    if (ptrace(PTRACE_SEIZE, id, nullptr, PTRACE_O_EXITKILL) == 0) {
      ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
    } else if (errno != ESRCH) {
      refusal_ = errno;
    }
    return false;
  }
  // A debugger has it, or gVisor. At a signal it waits for that tracer, which is held too.
  if (status.tracer != getpid() && tgkill(status.process, id, SIGSTOP) == 0) {
    signalled_.insert(status.process);
  }
  // It waits in the kernel, as after vfork(), and will stop on its way out.
  return status.state == 'D' && !isForking(id);
}

bool Hold::release() {
  // Before their tracers can pass SIGSTOP on, which this cancels.
  for (const pid_t process : std::exchange(signalled_, {})) kill(process, SIGCONT);
  // Children first, so that no process finds its child in our hands.
  for (; !threads_.empty(); threads_.pop_back()) letGo(threads_.back().id);
  known_.clear();
  refusal_ = 0;
  pid_t last = 0;
  while ((last = letGo(-1)) > 0) {
  }
  return last < 0;
}

}  // namespace pauser
