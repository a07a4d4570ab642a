#include <fcntl.h>

#include <cerrno>

#include "policy/confine/common_grants.h"
#include "policy/confine/profiles.h"
#include "policy/confine/regex_grants.h"

namespace policy {
namespace {

constexpr Grant kReadTrees[] = {
    {"openat", "open a name in a folder"},
    {"openat2", "open a path, following no link"},
    {"fstat", "learn a type, size and time"},
    {"newfstatat", "learn a type, size and time"},
    {"faccessat", "see whether a folder can be read"},
    {"faccessat2", "see whether a folder can be read"},
    {"getdents64", "list a folder"},
    {"readlinkat", "read a link"},
    {"pread64", "read a file"},
    {"fgetxattr", "see whether a folder hides the lower layer's"},
    {"memfd_create", "hold a link's text as a file's bytes are held"},
    {"lseek", "hold a link's text as a file's bytes are held"},
    {"inotify_add_watch", "learn of the buyer's saves"},
};

constexpr Grant kChangeStage[] = {
    {"flock", "take turns with other stagers"},
    {"fstatfs", "check for free space"},
    {"pwrite64", "write a copy, a base or a record"},
    {"utimensat", "give a copy that it has open its time", Condition{1, UINT64_MAX, 0}},
    {"mkdirat", "copy a folder"},
    {"symlinkat", "copy a link"},
    {"linkat", "share the bulk, and keep what is discarded"},
    {"renameat", "replace the manifest"},
    {"renameat2", "swap a file under the agent"},
    {"unlinkat", "remove what the project has lost"},
    {"fcntl", "see whether the agent has a file open to write", intArgument(1, F_SETLEASE)},
    {"fallocate", "free a base"},
    {"ftruncate", "drop an entry that a crash cut short"},
    {"fdatasync", "make copies, bases and records outlast a power cut"},
    {"syncfs", "do that for very many at once"},
};

// Landlock does not guard modes, and the stager that links holds folders of the host's.
constexpr Grant kLeaveLocked[] = {
    {"chmod", "pass over a folder that the agent has locked", {}, EPERM},
    {"fchmodat", "pass over a folder that the agent has locked", {}, EPERM},
};

constexpr Grant kOpenLocked[] = {
    {"chmod", "discard a folder that the agent has locked"},
    {"fchmodat", "discard a folder that the agent has locked"},
};

}  // namespace

Profile stagerProfile() {
  return {.paths = {{kWorkspace, Rights::LinkFrom},
                    {"/stage/lower", Rights::LinkInto},
                    {"/stage/git", Rights::Read},
                    {"/stage/data", Rights::Write}},
          .syscalls = {kUseChannel, kReadTrees, kChangeStage, kLeaveLocked, kLockForRe2}};
}

Profile reviewerProfile() {
  return {.paths = {{kWorkspace, Rights::Read},
                    {"/stage/lower", Rights::Read},
                    {"/stage/data", Rights::Write}},
          .syscalls = {kUseChannel, kReadTrees, kChangeStage, kOpenLocked, kLockForRe2}};
}

Profile veilProfile() {
  return {.syscalls = {kUseChannel, kLockForRe2}};
}

}  // namespace policy
