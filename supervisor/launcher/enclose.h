#pragma once

#include "supervisor/launcher/roles.h"
#include "supervisor/launcher/spawn.h"

namespace supervisor::launcher {

using policy::Mount;

/// A sandbox in the making. Each runtime adds what it needs, and puts itself before the command.
struct Draft {
  /// Mounts a program in the folder for them, or in one below that.
  void mountProgram(const std::filesystem::path& program, const std::filesystem::path& below = {});

  const Role& role;
  Order& order;
  const Bounds& bounds;
  /// Its first word is looked up in `programFolder`.
  Words command;
  std::string programFolder;
  /// For these two, see policy::Bwrap.
  bool mapsToRoot = false;
  Words capabilities;
};

/// Checks the order, and turns it into one for bwrap.
Launch enclose(const Role& role, Order& order, const Bounds& bounds);

void wrapInGvisor(Draft& draft);
void wrapInRunc(Draft& draft);
/// Moves all that the sandbox holds below kVmRoot, and makes its command the server of those files.
void wrapInVm(Draft& draft);

}  // namespace supervisor::launcher
