#pragma once

#include <sched.h>
#include <sys/ioctl.h>

#include <cerrno>

#include "policy/confine/seccomp.h"

namespace policy {

inline constexpr Condition kNewUserNamespace{0, CLONE_NEWUSER, CLONE_NEWUSER};

/// For every process that may do whatever is not denied.
inline constexpr Denial kCommonDenials[] = {
    // A user namespace would bring back capabilities, and with them much of the kernel.
    {"clone", EPERM, kNewUserNamespace},
    {"unshare", EPERM, kNewUserNamespace},
    {"clone3", ENOSYS},  // A filter cannot see its flags. The C library falls back to clone.
    {"setns", EPERM},

    // The mounts decide what can be seen.
    {"mount", EPERM},
    {"umount2", EPERM},
    {"pivot_root", EPERM},
    {"chroot", EPERM},
    {"open_tree", EPERM},
    {"move_mount", EPERM},
    {"mount_setattr", EPERM},
    {"fsopen", EPERM},
    {"fsconfig", EPERM},
    {"fsmount", EPERM},
    {"fspick", EPERM},
    {"open_by_handle_at", EPERM},

    // No namespace separates these from the host's.
    {"add_key", ENOSYS},
    {"request_key", ENOSYS},
    {"keyctl", ENOSYS},
    {"syslog", EPERM},
    {"fanotify_init", EPERM},
    {"quotactl", EPERM},
    {"quotactl_fd", EPERM},

    // Where kernel exploits tend to begin. io_uring would also get around this filter.
    {"bpf", EPERM},
    {"perf_event_open", EPERM},
    {"userfaultfd", EPERM},
    {"io_uring_setup", ENOSYS},
    {"io_uring_enter", ENOSYS},
    {"io_uring_register", ENOSYS},
    {"modify_ldt", ENOSYS},
    {"uselib", ENOSYS},

    // The machine itself.
    {"init_module", EPERM},
    {"finit_module", EPERM},
    {"delete_module", EPERM},
    {"kexec_load", EPERM},
    {"kexec_file_load", EPERM},
    {"reboot", EPERM},
    {"swapon", EPERM},
    {"swapoff", EPERM},
    {"acct", EPERM},
    {"iopl", EPERM},
    {"ioperm", EPERM},
    {"settimeofday", EPERM},
    {"clock_settime", EPERM},

    // Typing into a terminal, and loading a line discipline.
    {"ioctl", EPERM, intArgument(1, TIOCSTI)},
    {"ioctl", EPERM, intArgument(1, TIOCLINUX)},
    {"ioctl", EPERM, intArgument(1, TIOCSETD)},
};

}  // namespace policy
