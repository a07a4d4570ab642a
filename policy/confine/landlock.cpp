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

constexpr uint64_t kOnFiles =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;
constexpr uint64_t kRead = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kWrite = kRead | kOnFiles | LANDLOCK_ACCESS_FS_MAKE_REG |
                            LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_SYM |
                            LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                            LANDLOCK_ACCESS_FS_REFER;

uint64_t accessBits(Rights rights) {
  if (rights == Rights::Read) return kRead;
  if (rights == Rights::RemoveEmptyFolders) return LANDLOCK_ACCESS_FS_REMOVE_DIR;
  return rights == Rights::Write ? kWrite : kWrite | LANDLOCK_ACCESS_FS_MAKE_SOCK;
}

// Every right on files that this version of Landlock can withhold.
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

void addRule(long ruleset, const PathGrant& grant, uint64_t handled) {
  const int fd = open(grant.path.c_str(), O_PATH | O_CLOEXEC);
  if (fd < 0 && errno == ENOENT) return;
  struct stat status {};
  require(fstat(static_cast<int>(require(fd)), &status));
  const uint64_t applicable = S_ISDIR(status.st_mode) ? handled : handled & kOnFiles;
  const landlock_path_beneath_attr rule{accessBits(grant.rights) & applicable, fd};
  require(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
  close(fd);
}

}  // namespace

bool applyLandlock(std::span<const PathGrant> grants) {
  const long version =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  // Version 1 forbids every move between two folders.
  if (version < 2) return false;
  const landlock_ruleset_attr handled{.handled_access_fs = handledBits(version)};
  const long ruleset = require(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0));
  for (const PathGrant& grant : grants) addRule(ruleset, grant, handled.handled_access_fs);
  require(syscall(SYS_landlock_restrict_self, ruleset, 0));
  close(static_cast<int>(ruleset));
  return true;
}

}  // namespace policy
