#include "policy/confine/git_profile.h"

#include <sched.h>

#include <cerrno>

#include "policy/confine/bwrap.h"
#include "policy/confine/common_grants.h"
#include "policy/confine/regex_grants.h"

namespace policy {
namespace {

constexpr Grant kStartGit[] = {
    {"clone", "start git, or a thread of git's", Condition{0, CLONE_NEWUSER, 0}},
    {"clone3", "a filter cannot see its flags; the C library falls back", {}, ENOSYS},
    {"execve", "become git"},
    {"wait4", "learn how git ended"},
    {"kill", "end a git; only the sandbox's own processes are in sight"},
    {"alarm", "end a git that waits for ever"},
    {"setitimer", "end a git that waits for ever"},
    {"pipe2", "read git's output"},
    {"memfd_create", "hold git's input, and its complaints"},
    {"dup", "set up git's streams"},
    {"dup2", "set up git's streams"},
    {"dup3", "set up git's streams"},
    {"fcntl", "set up git's streams"},
    {"chdir", "go to the work tree"},
    {"getcwd", "find the work tree"},
};

// With these a program can outlive a forbidden call. The call is still not made.
constexpr Grant kBeProgram[] = {
    {"mmap", "load libraries, and read packs"},
    {"mprotect", "load libraries"},
    {"madvise", "free"},
    {"arch_prctl", "set up the C library"},
    {"set_tid_address", "set up the C library"},
    {"set_robust_list", "set up the C library"},
    {"rseq", "set up the C library"},
    {"prlimit64", "learn how many packs it may open"},
    {"rt_sigaction", "remove its lock files when it is ended"},
    {"rt_sigreturn", "remove its lock files when it is ended"},
    {"tgkill", "abort"},
    {"getpid", "name a temporary file"},
    {"gettid", "abort"},
    {"getrandom", "name a temporary file"},
    {"getuid", "learn who the user is"},
    {"geteuid", "learn who the user is"},
    {"getgid", "learn who the user is"},
    {"getegid", "learn who the user is"},
    {"uname", "name the host in a reflog"},
    {"sysinfo", "choose a way to sort"},
    {"getpgid", "see whether to show progress"},
    {"getppid", "trace its parents"},
    {"ioctl", "it has no terminal", {}, ENOTTY},
    {"socket", "a name service is tried, and the host's sockets are in sight", {}, EACCES},
};

constexpr Grant kUseFiles[] = {
    {"openat", "open a file"},
    {"access", "see whether a file is there"},
    {"faccessat", "see whether a file is there"},
    {"faccessat2", "see whether a file is there"},
    {"fstat", "learn a type and size"},
    {"stat", "learn a type and size, in a git that was built for an older C library"},
    {"lstat", "learn a type and size, in a git that was built for an older C library"},
    {"newfstatat", "learn a type and size"},
    {"statx", "learn a type and size"},
    {"readlink", "see where a link leads"},
    {"readlinkat", "see where a link leads"},
    {"getdents64", "list a folder"},
    {"lseek", "read a file"},
    {"pread64", "read a pack"},
    {"writev", "write a file"},
    {"sendfile", "copy a file"},
    {"copy_file_range", "copy a file"},
    {"ftruncate", "empty the transit file"},
    {"fsync", "make a pack or a ref durable"},
    {"fdatasync", "make a pack or a ref durable"},
    {"sync_file_range", "make a batch of objects durable"},
    {"umask", "choose a new file's mode"},
    {"chmod", "make a pack read-only"},
    {"fchmod", "make a pack read-only"},
    {"fchmodat", "make a pack read-only"},
    {"utimensat", "mark an object as in use"},
    {"mkdir", "make a folder"},
    {"mkdirat", "make a folder"},
    {"link", "give an object its name"},
    {"linkat", "give an object its name"},
    {"rename", "swap a lock file in"},
    {"renameat", "swap a lock file in"},
    {"renameat2", "swap a lock file in"},
    {"unlink", "remove a file"},
    {"unlinkat", "remove a file"},
    {"rmdir", "remove a folder of refs"},
};

}  // namespace

Profile gitProfile(const std::string& program, const std::vector<std::string>& writable) {
  // What RE2 needs also lets git count the processors and wait for a lock.
  Profile profile{
      .paths = {{"/", Rights::Read}, {"/dev/null", Rights::Write}, {program, Rights::Run}},
      .syscalls = {kUseChannel, kStartGit, kBeProgram, kUseFiles, kLockForRe2}};
  // The kernel executes the loader too.
  profile.paths.push_back({systemLibraries().back(), Rights::Run});
  for (const std::string& folder : writable) profile.paths.push_back({folder, Rights::Write});
  return profile;
}

}  // namespace policy
