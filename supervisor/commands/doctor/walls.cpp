#include "supervisor/commands/doctor/walls.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "policy/units.h"
#include "supervisor/commands/doctor/fixes.h"
#include "supervisor/commands/doctor/trial.h"
#include "supervisor/helpers/apart.h"
#include "supervisor/helpers/cgroup.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/own_scope.h"
#include "supervisor/helpers/worker.h"

namespace supervisor {
namespace {

// The walls that some worker was proved to stand behind.
using Proved = std::set<std::string>;

struct RuntimeWall {
  Runtime runtime;
  const char* package;
  const char* proof;
};

// bwrap comes first: if it works, user namespaces are not what another lacks.
constexpr RuntimeWall kRuntimes[] = {
    {Runtime::Bwrap, "bubblewrap", "a worker ran in namespaces of its own"},
    {Runtime::Runc, "runc", "a worker ran in a container"},
    {Runtime::Gvisor, "runsc", "a worker ran on gVisor's kernel, and its fetcher beside it"},
};

constexpr policy::Grant kProbes[] = {
    {"openat", "see whether Landlock refuses"},
    {"getppid", "see whether the filter answers in the kernel's place", std::nullopt, EDOM},
};

// Without the advice that a session's start adds, which must suit any machine.
std::string causeIn(std::string_view message) {
  message = message.substr(0, message.find('\n'));
  for (const std::string_view preamble : {"cannot be used: ", "cannot start: "}) {
    const size_t found = message.find(preamble);
    if (found != message.npos) message.remove_prefix(found + preamble.size());
  }
  return std::string(message);
}

std::string fixFor(const RuntimeWall& wall, std::string_view cause, const Resources& caps,
                   const Proved& proved) {
  const auto mentions = [&](std::string_view words) { return cause.find(words) != cause.npos; };
  if (mentions(policy::describeExit(128 + SIGKILL))) {
    return "it may have run out of memory: raise max_memory in config.toml";
  }
  if (mentions(policy::describeExit(128 + SIGSYS))) return kFixForForbiddenCall;
  if (mentions("temporarily unavailable") || mentions("new OS thread")) {
    return "it ran out of tasks: raise max_tasks in config.toml, or ulimit -u";
  }
  if (std::string fix = Fixes().userNamespaces(); !fix.empty() && !proved.contains("bwrap")) {
    return fix;
  }
  // What a runtime says then depends on which of its processes met the cap.
  return fmt::format(
      "{}mend what it names, or update {}; --verbose shows how it is started",
      caps.hasFewTasks() ? "raise max_tasks in config.toml, which may be too low; else " : "",
      wall.package);
}

Finding tryRuntime(const RuntimeWall& wall, const Project& project, const Settings& settings,
                   Proved& proved) {
  const std::string subject(name(wall.runtime));
  const bool needed = wall.runtime == Runtime::Bwrap || wall.runtime == settings.enclosure.runtime;
  const Verdict without = needed ? Verdict::Failed : Verdict::Missing;
  if (!findRuntime(wall.runtime, project)) {
    return {subject, without, fmt::format("{} is not on the PATH", programOf(wall.runtime)),
            Fixes().install(wall.package)};
  }
  if (!findRuntime(Runtime::Bwrap, project)) return {subject, without, "it needs bwrap"};
  try {
    const Child worker = WorkerStart(project, {}, settings.limits.fileSize,
                                     {wall.runtime, settings.enclosure.resources})
                             .finish();
    proved.insert(worker.walls().begin(), worker.walls().end());
    return {subject, Verdict::Ok, wall.proof};
  } catch (const std::runtime_error& error) {
    return {subject, without, causeIn(error.what()),
            fixFor(wall, error.what(), settings.enclosure.resources, proved)};
  }
}

Finding trySeccomp() try {
  return {"seccomp", Verdict::Ok, runApart([] {
            confineForGood({.syscalls = {kProbes}});
            if (syscall(SYS_getppid) >= 0) throw std::runtime_error("a filter had no effect");
            return "a filter stopped a system call";
          })};
} catch (const std::runtime_error& error) {
  return {"seccomp", Verdict::Failed, error.what(), "boot a kernel with CONFIG_SECCOMP_FILTER=y"};
}

Finding tryLandlock() try {
  return {"landlock", Verdict::Ok, runApart([] {
            confineForGood({.syscalls = {kProbes}});
            if (!ipc::Fd(open("/", O_RDONLY | O_CLOEXEC))) return "a rule kept a folder shut";
            throw std::runtime_error("the kernel has no Landlock, or one older than Linux 5.19's");
          })};
} catch (const std::runtime_error& error) {
  return {"landlock", Verdict::Missing, error.what(), Fixes().enableModule("landlock")};
}

Finding judgeAppArmor(const Proved& proved) {
  if (proved.contains("apparmor")) return {"apparmor", Verdict::Ok, "a worker ran in its profile"};
  const Fixes fixes;
  return {
      "apparmor", Verdict::Missing,
      fixes.hasAppArmor() ? "no worker ran in an enforced profile" : "the kernel does not run it",
      fixes.appArmor()};
}

std::string describe(const Resources& caps) {
  std::vector<std::string> parts;
  if (caps.memory != 0) parts.push_back(policy::formatSize(caps.memory));
  if (caps.cpuPercent != 0) parts.push_back(fmt::format("{}% of a core", caps.cpuPercent));
  if (caps.tasks != 0) parts.push_back(fmt::format("{} tasks", caps.tasks));
  return fmt::to_string(fmt::join(parts, ", "));
}

Finding judgeCgroup(const Project& project, const Resources& resources, const Proved& proved) try {
  const std::string caps = describe(resources);
  if (proved.contains("cgroup")) return {"cgroup", Verdict::Ok, "a worker ran within " + caps};
  if (caps.empty()) {
    return {"cgroup", Verdict::Missing, "every cap is turned off",
            "set max_memory, max_cpus or max_tasks in config.toml"};
  }
  makeCgroup(project, resources);
  return {"cgroup", Verdict::Missing, "one can be made, but no worker ran within " + caps};
} catch (const std::runtime_error& error) {
  return {"cgroup", Verdict::Missing, fmt::format("{}; rlimits stand in", error.what()),
          Fixes().cgroup()};
}

}  // namespace

std::vector<Finding> examineWalls(const Project& project, const Settings& settings) {
  Proved proved;
  std::vector<Finding> findings;
  for (const RuntimeWall& wall : kRuntimes) {
    findings.insert(findings.begin(), tryRuntime(wall, project, settings, proved));
  }
  findings.insert(findings.end(), {trySeccomp(), tryLandlock(), judgeAppArmor(proved),
                                   judgeCgroup(project, settings.enclosure.resources, proved)});
  return findings;
}

}  // namespace supervisor
