#include "supervisor/helpers/cgroup_site.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "ipc/fd.h"
#include "policy/text.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

struct Controller {
  const char* name;
  uint64_t Resources::*cap;
};

constexpr Controller kControllers[] = {
    {"memory", &Resources::memory},
    {"cpu", &Resources::cpuPercent},
    {"pids", &Resources::tasks},
};

// A cgroup with one of these set is never left for a place beside it.
constexpr const char* kLimitFiles[] = {"memory.max", "memory.high", "memory.swap.max", "cpu.max",
                                       "io.max",     "cpuset.cpus", "cpuset.mems"};

// A process's cgroup, then each one above it as far as the mount shows them.
using Lineage = std::vector<fs::path>;

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

// 0 for "max", for -1 and for a missing file, which all mean no limit.
uint64_t readLimit(const fs::path& file) {
  const std::string text = readKernelFile(file);
  uint64_t limit = 0;
  std::from_chars(text.data(), text.data() + text.size(), limit);
  return limit;
}

void tighten(uint64_t& cap, uint64_t limit) {
  if (limit != 0 && (cap == 0 || limit < cap)) cap = limit;
}

// Lines read `ID:CONTROLLERS:PATH`. The unified hierarchy's names no controller.
std::optional<fs::path> ownPath(std::string_view membership, std::string_view controller) {
  for (std::string_view line : split(membership, '\n')) {
    line.remove_prefix(line.find(':') + 1);
    const std::string_view controllers = line.substr(0, line.find(':'));
    if (controller.empty() ? controllers.empty() : isListed(controller, controllers, ',')) {
      return line.substr(line.find(':') + 1);
    }
  }
  return std::nullopt;
}

// Lines read `ID PARENT DEVICE ROOT MOUNTPOINT ... - TYPE SOURCE OPTIONS`.
Lineage locate(const fs::path& own, std::string_view mounts, std::string_view controller) {
  Lineage lineage;
  for (const std::string_view line : split(mounts, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    const bool matches = controller.empty()
                             ? type == "cgroup2"
                             : type == "cgroup" && isListed(controller, fields.back(), ',');
    if (!matches) continue;
    const fs::path below = own.lexically_relative(fields[3]);
    if (below.empty() || *below.begin() == "..") continue;
    // A later mount may cover an earlier one.
    lineage = {fields[4]};
    for (const fs::path& name : below) {
      if (name != ".") lineage.insert(lineage.begin(), lineage.front() / name);
    }
  }
  if (lineage.empty()) throw std::runtime_error("this process's cgroup is not mounted");
  return lineage;
}

bool mayWrite(const fs::path& path) {
  return access(path.c_str(), W_OK) == 0;
}

std::runtime_error notDelegated(const fs::path& folder) {
  return std::runtime_error(fmt::format("{} is not delegated to this user", folder.native()));
}

// Version 1 lets a cgroup hold both processes and cgroups, so all limits above stay in force.
CgroupSite legacySite(const Lineage& lineage, const Controller& controller, uint64_t cap) {
  CgroupSite site{lineage.front()};
  if (!mayWrite(site.folder)) throw notDelegated(site.folder);
  if (readKernelFile(site.folder / "memory.use_hierarchy") == "0") {
    throw std::runtime_error(site.folder.native() + " does not pass its memory limit down");
  }
  site.caps.*controller.cap = cap;
  if (site.caps.cpuPercent == 0) return site;
  // The kernel refuses a share of the CPU that is larger than one above it.
  for (const fs::path& folder : lineage) {
    const uint64_t period = readLimit(folder / "cpu.cfs_period_us");
    if (period == 0) continue;
    tighten(site.caps.cpuPercent, readLimit(folder / "cpu.cfs_quota_us") * 100 / period);
  }
  return site;
}

bool namesControllers(const fs::path& file, const Resources& caps) {
  const std::string list = readKernelFile(file);
  return std::ranges::all_of(controllersFor(caps),
                             [&](const std::string& name) { return isListed(name, list, ' '); });
}

// systemd marks a unit with Delegate=yes since version 251. Before, only the owner showed it.
bool isDelegated(const fs::path& folder) {
  char mark = 0;
  return (getxattr(folder.c_str(), "user.delegate", &mark, 1) == 1 && mark == '1') ||
         (mayWrite(folder) && !mayWrite(folder.parent_path()));
}

// Moving a process takes the right to write to cgroup.procs above both its old and its new place.
bool mayMoveWithin(const fs::path& folder) {
  return mayWrite(folder) && mayWrite(folder / "cgroup.procs");
}

void requireNoLimit(const fs::path& folder) {
  for (const char* name : kLimitFiles) {
    const std::string limit = readKernelFile(folder / name);
    if (limit.empty() || limit.starts_with("max")) continue;
    throw std::runtime_error(
        fmt::format("a new cgroup would escape the limit in {}", (folder / name).native()));
  }
}

bool holdsOnlyUs(const fs::path& folder, pid_t launcher) {
  const std::string list = readKernelFile(folder / "cgroup.procs");
  return !list.empty() && std::ranges::all_of(split(list, '\n'), [&](std::string_view it) {
    return it == std::to_string(getpid()) || (launcher != 0 && it == std::to_string(launcher));
  });
}

// In version 2 only the root can both hold processes and hand controllers on. So either this
// process has a delegated cgroup to itself, or the new one goes into the nearest that holds none.
CgroupSite unifiedSite(const Lineage& lineage, Resources caps, pid_t launcher) {
  const fs::path& own = lineage.front();
  if (isDelegated(own) && mayMoveWithin(own) &&
      namesControllers(own / "cgroup.controllers", caps) && holdsOnlyUs(own, launcher)) {
    return {.folder = own, .unified = true, .caps = caps, .occupied = true};
  }
  if (!mayMoveWithin(own)) throw notDelegated(own);
  for (const fs::path& folder : lineage) {
    if (!mayMoveWithin(folder)) break;
    if (namesControllers(folder / "cgroup.subtree_control", caps)) return {folder, true, caps};
    if (folder != own && isDelegated(folder)) break;
    requireNoLimit(folder);
    // systemd gives this one to every unit, so it is taken along.
    tighten(caps.tasks, readLimit(folder / "pids.max"));
  }
  throw std::runtime_error(fmt::format("no cgroup of this user's hands on the controllers {}",
                                       fmt::join(controllersFor(caps), ", ")));
}

}  // namespace

std::vector<CgroupSite> findCgroupSites(const Resources& caps, std::string_view membership,
                                        std::string_view mounts, pid_t launcher) {
  std::vector<CgroupSite> sites;
  Resources unplaced = caps;
  for (const Controller& controller : kControllers) {
    const uint64_t cap = caps.*controller.cap;
    const std::optional<fs::path> own = ownPath(membership, controller.name);
    if (cap == 0 || !own) continue;
    CgroupSite site = legacySite(locate(*own, mounts, controller.name), controller, cap);
    // Controllers may share a hierarchy, and a process is in one cgroup of each.
    const auto shared = std::ranges::find(sites, site.folder, &CgroupSite::folder);
    if (shared == sites.end()) {
      sites.push_back(std::move(site));
    } else {
      shared->caps.*controller.cap = site.caps.*controller.cap;
    }
    unplaced.*controller.cap = 0;
  }
  if (!controllersFor(unplaced).empty()) {
    const std::optional<fs::path> own = ownPath(membership, "");
    if (!own) throw std::runtime_error("the kernel lacks a cgroup controller");
    sites.push_back(unifiedSite(locate(*own, mounts, ""), unplaced, launcher));
  }
  if (sites.empty()) throw std::runtime_error("every cap is turned off");
  return sites;
}

bool mayLeaveLogin(std::string_view membership, std::string_view mounts) try {
  const std::optional<fs::path> own = ownPath(membership, "");
  if (!own || ownPath(membership, "memory")) return false;
  if (!own->stem().native().starts_with("session-") || own->extension() != ".scope") return false;
  const fs::path folder = locate(*own, mounts, "").front();
  requireNoLimit(folder);
  return !mayWrite(folder) && readLimit(folder / "pids.max") == 0;
} catch (const std::runtime_error&) {
  return false;
}

std::vector<std::string> controllersFor(const Resources& caps) {
  std::vector<std::string> names;
  for (const Controller& controller : kControllers) {
    if (caps.*controller.cap != 0) names.emplace_back(controller.name);
  }
  return names;
}

std::string readKernelFile(const fs::path& file) try {
  const ipc::Fd fd(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  return fd ? std::string(policy::trim(ipc::readAll(fd.get(), SIZE_MAX, file.native()))) : "";
} catch (const std::system_error&) {
  return "";
}

bool isListed(std::string_view word, std::string_view list, char separator) {
  return std::ranges::count(split(list, separator), word) > 0;
}

}  // namespace supervisor
