#include "supervisor/helpers/cgroup.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>

#include "ipc/fd.h"
#include "supervisor/helpers/cgroup_site.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "jailbox-";
constexpr size_t kNameDigits = 16;
// Others may read the caps, but cannot open the folder to take its lock.
constexpr mode_t kFolderMode = 0711;
// Long, so that a short burst on two threads is not throttled.
constexpr uint64_t kCpuPeriodUs = 1'000'000;
constexpr int kLeavingMs = 2000;

struct Setting {
  const char* file;
  /// Spelled as the kernel gives it back.
  std::string value;
};

void writeSetting(const fs::path& file, std::string_view value) {
  const std::string what = "cannot write " + file.native();
  const ipc::Fd fd(ipc::check(open(file.c_str(), O_WRONLY | O_CLOEXEC), what));
  ipc::writeAll(fd.get(), value, what);
}

void handOnControllers(const fs::path& folder, const Resources& caps) {
  writeSetting(folder / "cgroup.subtree_control",
               fmt::format("+{}", fmt::join(controllersFor(caps), " +")));
}

bool hasSwap() {
  struct sysinfo machine {};
  return sysinfo(&machine) < 0 || machine.totalswap > 0;
}

// In the order in which the kernel accepts them, and no larger than it can count.
std::vector<Setting> settingsFor(const CgroupSite& site, const fs::path& folder) {
  std::vector<Setting> settings;
  if (site.caps.memory != 0) {
    const uint64_t page = getpagesize();
    const auto bytes = std::to_string(std::min(site.caps.memory, uint64_t{1} << 62) / page * page);
    settings.push_back({site.unified ? "memory.max" : "memory.limit_in_bytes", bytes});
    const Setting swap = site.unified ? Setting{"memory.swap.max", "0"}
                                      : Setting{"memory.memsw.limit_in_bytes", bytes};
    if (fs::exists(folder / swap.file)) {
      settings.push_back(swap);
    } else if (hasSwap()) {
      throw std::runtime_error("the kernel does not count swap; boot it with swapaccount=1");
    }
  }
  if (site.caps.cpuPercent != 0) {
    const uint64_t quota = std::min<uint64_t>(site.caps.cpuPercent, 1 << 24) * kCpuPeriodUs / 100;
    if (site.unified) {
      settings.push_back({"cpu.max", fmt::format("{} {}", quota, kCpuPeriodUs)});
    } else {
      settings.push_back({"cpu.cfs_period_us", std::to_string(kCpuPeriodUs)});
      settings.push_back({"cpu.cfs_quota_us", std::to_string(quota)});
    }
  }
  if (site.caps.tasks != 0) {
    settings.push_back({"pids.max", std::to_string(std::min<uint64_t>(site.caps.tasks, 1 << 22))});
  }
  return settings;
}

// Unset if the folder is gone or in use. A cgroup's maker holds this lock for as long as it lives.
ipc::Fd lock(const fs::path& folder) {
  ipc::Fd fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd || flock(fd.get(), LOCK_EX | LOCK_NB) < 0) return {};
  return access(folder.c_str(), F_OK) == 0 ? std::move(fd) : ipc::Fd();
}

bool isOurName(std::string_view name) {
  return name.starts_with(kPrefix) && name.size() == kPrefix.size() + kNameDigits &&
         name.find_first_not_of("0123456789abcdef", kPrefix.size()) == name.npos;
}

void removeAbandoned(const fs::path& parent) {
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, gone)) {
    if (!isOurName(entry.path().filename().native())) continue;
    if (const ipc::Fd held = lock(entry.path())) rmdir(entry.path().c_str());
  }
}

// Root will have dropped its capabilities when it removes a cgroup, and can then change neither
// the top of a hierarchy (mode 0555) nor a user's folder. There it needs a folder in between.
bool needsShelf(const fs::path& folder) {
  struct stat status {};
  ipc::check(stat(folder.c_str(), &status), folder.native());
  return geteuid() == 0 && (status.st_uid != 0 || (status.st_mode & S_IWUSR) == 0);
}

void makeIfMissing(const fs::path& folder) {
  if (mkdir(folder.c_str(), 0755) < 0 && errno != EEXIST) {
    ipc::throwErrno("cannot make " + folder.native());
  }
}

// The service manager removes the new leaf together with the unit.
void moveDown(const CgroupSite& site, pid_t launcher) {
  const fs::path leaf = site.folder / "supervisor";
  makeIfMissing(leaf);
  writeSetting(leaf / "cgroup.procs", "0");
  if (launcher != 0) writeSetting(leaf / "cgroup.procs", std::to_string(launcher));
  handOnControllers(site.folder, site.caps);
}

}  // namespace

class Cgroup::Branch {
 public:
  explicit Branch(const CgroupSite& site)
      : shelved_(needsShelf(site.folder)),
        parent_(shelved_ ? site.folder / "jailbox" : site.folder) {
    removeAbandoned(parent_);
    // Until it is locked, another start may take the new folder for abandoned, or remove the shelf.
    for (int tries = 100; !lock_; --tries) {
      if (shelved_) makeIfMissing(parent_);
      folder_ = parent_ / fmt::format("{}{:08x}{:08x}", kPrefix, arc4random(), arc4random());
      const bool made = mkdir(folder_.c_str(), kFolderMode) == 0;
      if (made) lock_ = lock(folder_);
      const bool raced = made || errno == ENOENT || errno == ENODEV;
      if (!lock_ && (!raced || tries == 0)) ipc::throwErrno("cannot make " + folder_.native());
    }
  }

  Branch(Branch&&) = default;

  ~Branch() {
    if (!lock_) return;
    // The last processes of a sandbox leave a moment after the one that we waited for.
    for (int waited = 0; rmdir(folder_.c_str()) < 0 && errno == EBUSY && waited < kLeavingMs;
         ++waited) {
      poll(nullptr, 0, 1);
    }
    if (shelved_) rmdir(parent_.c_str());
  }

  void impose(const CgroupSite& site) {
    if (shelved_ && site.unified) handOnControllers(parent_, site.caps);
    settings_ = settingsFor(site, folder_);
    for (const Setting& setting : settings_) writeSetting(folder_ / setting.file, setting.value);
    // Moving one thread spares the wait for every CPU that moving a whole process takes.
    const fs::path door = folder_ / (site.unified ? "cgroup.procs" : "tasks");
    door_ = ipc::Fd(ipc::check(open(door.c_str(), O_WRONLY | O_CLOEXEC), door.native()));
  }

  bool holds(pid_t process) const {
    return isListed(std::to_string(process), readKernelFile(folder_ / "cgroup.procs"), '\n') &&
           std::ranges::all_of(settings_, [&](const Setting& setting) {
             return readKernelFile(folder_ / setting.file) == setting.value;
           });
  }

  int door() const { return door_.get(); }
  void closeDoor() { door_ = {}; }
  const fs::path& parent() const { return parent_; }

 private:
  bool shelved_;
  fs::path parent_;
  fs::path folder_;
  ipc::Fd lock_;
  ipc::Fd door_;
  std::vector<Setting> settings_;
};

Cgroup::Cgroup(const Resources& resources, pid_t launcher) {
  const int scheduler = sched_getscheduler(0);
  if (resources.cpuPercent != 0 && (scheduler == SCHED_FIFO || scheduler == SCHED_RR)) {
    throw std::runtime_error("a cap on the CPU does not bind a real-time process");
  }
  for (const CgroupSite& site : findCgroupSites(resources, readKernelFile("/proc/self/cgroup"),
                                                readKernelFile("/proc/self/mountinfo"), launcher)) {
    if (site.occupied) moveDown(site, launcher);
    branches_.emplace_back(site).impose(site);
  }
}

Cgroup::Cgroup(Cgroup&&) noexcept = default;
Cgroup& Cgroup::operator=(Cgroup&&) noexcept = default;
Cgroup::~Cgroup() = default;

std::vector<int> Cgroup::doors() const {
  std::vector<int> doors(branches_.size());
  std::ranges::transform(branches_, doors.begin(), &Branch::door);
  return doors;
}

void Cgroup::closeDoors() {
  for (Branch& branch : branches_) branch.closeDoor();
}

bool Cgroup::holds(pid_t process) const {
  return !branches_.empty() && std::ranges::all_of(branches_, [&](const Branch& branch) {
    return branch.holds(process);
  });
}

std::vector<policy::PathGrant> Cgroup::grants() const {
  std::vector<policy::PathGrant> grants(branches_.size());
  std::ranges::transform(branches_, grants.begin(), [](const Branch& branch) {
    return policy::PathGrant{branch.parent(), policy::Rights::RemoveEmptyFolders};
  });
  return grants;
}

}  // namespace supervisor
