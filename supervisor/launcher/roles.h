#pragma once

#include "ipc/fd.h"
#include "supervisor/launcher/bounds.h"

namespace supervisor::launcher {

/// One of our programs, `jailbox-NAME`, and the most that its sandbox may hold.
struct Role {
  enum Writes { kNothing, kState, kLanding, kShares };

  std::string_view name;
  /// What the charter must say for it to start at all. Null if any command may start it.
  bool (*needs)(const Charter&);
  /// Where mounts may go, with a space after each place. Null if anywhere.
  const char* places;
  Writes writes = kNothing;
  /// What the charter must say for it to have the host's network. Null if it never has.
  bool Charter::*online = nullptr;
  /// The runtimes besides bwrap, and the host's programs that it may be given.
  std::string_view extras;

  /// A guest gets only its mounts, and has its programs in /run/jailbox/bin.
  bool isGuest() const { return name == "init"; }
};

/// Null if there is none of that name.
const Role* findRole(std::string_view name);

/// Whether that folder is where a desktop and its daemons keep their sockets. A guest is shown
/// such a one only if the charter names it.
bool isPlaceOfSockets(std::string_view real);

/// Throws unless the role and the charter allow all of the order, but for what is writable.
void checkOrder(const Role& role, Order& order, const Bounds& bounds);

/// Opens the source of a writable mount, or throws. What is mounted is then what was checked.
ipc::Fd openWritable(const Role& role, const std::string& source, const Bounds& bounds);

}  // namespace supervisor::launcher
