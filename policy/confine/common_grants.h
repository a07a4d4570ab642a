#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>

#include "policy/confine/confine.h"

namespace policy {

/// For ipc::Channel.
inline constexpr Grant kUseChannel[] = {
    {"sendmsg", "send a frame"},
    {"recvmsg", "receive a frame"},
    {"poll", "see whether a frame waits"},
    {"ppoll", "see whether a frame waits"},
};

/// For an ipc::Loop that exists already.
inline constexpr Grant kRunLoop[] = {
    {"epoll_wait", "wait for events"},
    {"epoll_pwait", "wait for events"},
    {"epoll_ctl", "watch a descriptor"},
    {"timerfd_settime", "set a timer"},
    {"ioctl", "make a descriptor non-blocking", intArgument(1, FIONBIO)},
    {"fcntl", "make a descriptor non-blocking", intArgument(1, F_GETFL)},
    {"fcntl", "make a descriptor non-blocking", intArgument(1, F_SETFL)},
};

}  // namespace policy
