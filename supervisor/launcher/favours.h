#pragma once

// What the launcher does for a process that can connect no socket, and look into no other process.

#include "supervisor/launcher/bounds.h"
#include "supervisor/launcher/message.h"

namespace supervisor::launcher {

/// Account: replies with the user's name, home, shell and group, each empty if it is unknown.
/// Connect: takes a session's folder, and replies with an errno, or 0 and its control socket.
/// Distrusts: takes the path of a program, and replies whether an agent may have put it there.
/// Listen:  takes a port, and replies with the sockets that listen there on the loopback.
/// Look:    takes the path of a folder in /proc, and replies with an errno, or 0 and that folder.
/// Notify:  replies with a socket that leads to $NOTIFY_SOCKET.
Message doFavour(Request request, Message& given, const Bounds& bounds);

}  // namespace supervisor::launcher
