#include <fcntl.h>

#include "policy/confine/common_grants.h"
#include "policy/confine/profiles.h"
#include "policy/confine/regex_grants.h"

namespace policy {
namespace {

constexpr Condition kOnlyToRead{2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY};

constexpr Grant kReadFiles[] = {
    {"openat", "take one step along a path", kOnlyToRead},
    {"dup", "start at the project's top"},
    {"readlinkat", "see where a link leads"},
    {"fstat", "learn a type and size"},
    {"newfstatat", "learn a type and size"},
    {"statx", "learn a time of birth"},
    {"pread64", "read a file"},
    {"getdents64", "list a folder"},
};

constexpr Grant kPlanChanges[] = {
    {"faccessat", "see whether the user may write a file"},
    {"faccessat2", "see whether the user may write a file"},
    {"geteuid", "see whether a rename would lose the owner"},
    {"getegid", "see whether a rename would lose the group"},
    {"umask", "learn the mode of new files"},
    {"flistxattr", "learn what attributes a file has"},
    {"fgetxattr", "read them, and a folder's default ACL"},
};

constexpr Grant kSpareOthersWork[] = {
    {"flock", "take turns with other sessions"},
    {"fcntl", "learn whether a program is writing a file", intArgument(1, F_SETLEASE)},
    {"fstatfs", "learn whether that answer can be trusted"},
    {"utimensat", "make the first reading of a new file show"},
    {"fcntl", "leave no sign of its own reading", intArgument(1, F_SETFL)},
    {"getrandom", "name a save that has to be kept beside"},
};

constexpr Grant kChangeFiles[] = {
    {"openat", "make a file, but no set-ID one; write one in place",
     Condition{3, S_ISUID | S_ISGID, 0}},
    {"fchmod", "keep a mode, but never set-user-ID", Condition{1, S_ISUID, 0}},
    {"fsetxattr", "keep an attribute"},
    {"fremovexattr", "drop an ACL that only the folder gave"},
    {"lseek", "put the old bytes back after a failed write in place"},
    {"ftruncate", "end a write in place"},
    {"sync_file_range", "have the disk work on a whole batch at once"},
    {"fsync", "make a change durable"},
    {"renameat", "move where the file system can do no better"},
    {"renameat2", "swap the new bytes in; move without overwriting"},
    {"mkdirat", "make a folder"},
    {"symlinkat", "make a link"},
    {"unlinkat", "delete"},
};

constexpr uint64_t kCommitterMemory = uint64_t{256} << 20;

}  // namespace

Profile workerProfile(const std::string& workspace) {
  return {.paths = {{workspace, Rights::Read}}, .syscalls = {kUseChannel, kReadFiles, kLockForRe2}};
}

Profile committerProfile(const std::string& workspace) {
  return {.paths = {{workspace, Rights::Write}},
          .syscalls = {kUseChannel, kReadFiles, kPlanChanges, kSpareOthersWork, kChangeFiles},
          .memory = kCommitterMemory};
}

}  // namespace policy
