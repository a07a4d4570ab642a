#include "policy/confine/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <system_error>

namespace policy {
namespace {

// Newer than the headers of the oldest system that we build on.
constexpr uint64_t kTruncate = uint64_t{1} << 14;
constexpr uint64_t kDeviceIoctl = uint64_t{1} << 15;
// It bears only on sockets that were made outside the domain.
constexpr uint64_t kResolveSocket = uint64_t{1} << 16;

constexpr uint64_t kAbstractSocketScope = 1;
constexpr uint64_t kSignalScope = 2;

struct RulesetAttributes {
  uint64_t handledOnFiles;
  uint64_t handledOnNetwork;
  uint64_t scopes;
};

constexpr uint64_t kOnFiles =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;
constexpr uint64_t kRead = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kWrite = kRead | kOnFiles | LANDLOCK_ACCESS_FS_MAKE_REG |
                            LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_SYM |
                            LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                            LANDLOCK_ACCESS_FS_REFER;

uint64_t accessBits(Rights rights) {
  if (rights == Rights::Read) return kRead;
  if (rights == Rights::Run) return kRead | LANDLOCK_ACCESS_FS_EXECUTE;
  if (rights == Rights::RemoveEmptyFolders) return LANDLOCK_ACCESS_FS_REMOVE_DIR;
  if (rights == Rights::LinkFrom) return kRead | LANDLOCK_ACCESS_FS_REFER;
  if (rights == Rights::LinkInto) return (kWrite & ~kOnFiles) | kRead;
  return rights == Rights::Write ? kWrite : kWrite | LANDLOCK_ACCESS_FS_MAKE_SOCK;
}

// Every right on files that this version of Landlock can withhold, but for that to sockets.
uint64_t handledBits(long version) {
  const uint64_t highest = version >= 5   ? kDeviceIoctl
                           : version >= 3 ? kTruncate
                                          : LANDLOCK_ACCESS_FS_REFER;
  return (highest << 1) - 1;
}

long require(long result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot apply Landlock");
  return result;
}

struct PathRule {
  std::string path;
  uint64_t access;
};

void addRule(long ruleset, const std::string& path, uint64_t access) {
  const int fd = open(path.c_str(), O_PATH | O_CLOEXEC);
  if (fd < 0 && errno == ENOENT) return;
  struct stat status {};
  require(fstat(static_cast<int>(require(fd)), &status));
  if (!S_ISDIR(status.st_mode)) access &= kOnFiles | LANDLOCK_ACCESS_FS_EXECUTE | kResolveSocket;
  const landlock_path_beneath_attr rule{access, fd};
  require(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
  close(fd);
}

bool restrictTo(std::span<const PathRule> rules, uint64_t scopes, uint64_t onSockets,
                uint64_t free = 0) {
  const long version =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  // Version 1 forbids every move between two folders.
  if (version < 2) return false;
  // An older kernel accepts the fields that it does not know, as long as they are zero.
  const RulesetAttributes handled{(handledBits(version) & ~free) | (version >= 9 ? onSockets : 0),
                                  0, version >= 6 ? scopes : 0};
  const long ruleset = require(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0));
  for (const PathRule& rule : rules) {
    const uint64_t access = rule.access & handled.handledOnFiles;
    if (access != 0) addRule(ruleset, rule.path, access);
  }
  require(syscall(SYS_landlock_restrict_self, ruleset, 0));
  close(static_cast<int>(ruleset));
  return true;
}

}  // namespace

bool applyLandlock(std::span<const PathGrant> grants) {
  std::vector<PathRule> rules;
  for (const PathGrant& grant : grants) rules.push_back({grant.path, accessBits(grant.rights)});
  return restrictTo(rules, 0, 0);
}

bool applyPlannerLandlock(std::span<const PathGrant> writable) {
  std::vector<PathRule> rules;
  for (const auto& [path, rights] : writable) {
    if (access(path.c_str(), F_OK) != 0) continue;
    // An overlay's whiteout is a device, and an agent may have left a FIFO that has to be moved.
    rules.push_back({path, rights == Rights::Own ? UINT64_MAX : accessBits(rights)});
  }
  return restrictTo(rules, 0, 0, kRead | LANDLOCK_ACCESS_FS_EXECUTE | kDeviceIoctl);
}

bool applyGuestLandlock(std::span<const std::string> writable,
                        std::span<const std::string> sockets) {
  constexpr uint64_t kWork = kWrite | LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO;
  std::vector<PathRule> rules = {
      {"/", kRead | LANDLOCK_ACCESS_FS_EXECUTE},
      {"/dev", kWork | kDeviceIoctl},
      // A debugger writes to a process's memory there.
      {"/proc", kOnFiles},
  };
  for (const std::string& path : writable) rules.push_back({path, kWork});
  for (const std::string& path : sockets) rules.push_back({path, kResolveSocket});
  return restrictTo(rules, kAbstractSocketScope | kSignalScope, kResolveSocket);
}

}  // namespace policy
