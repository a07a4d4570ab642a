#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/launcher/programs.h"
#include "supervisor/launcher/requests.h"
#include "supervisor/settings/project.h"

namespace supervisor {

using launcher::kVmCommandFile;
using launcher::kVmRoot;
using policy::Mount;

/// What a program is to find around it. launcher/roles.cpp says how much each may have.
struct Sandbox {
  /// No runtime is taken from inside it, where an agent may have put one.
  const Project& project;
  /// Any but Auto.
  Runtime runtime = Runtime::Bwrap;
  /// The guest's first mount is then its root, which stays writable, and it is root in there. All
  /// else in that root may be hostile, so the launcher mounts only in /run/jailbox, /dev or /sys.
  bool hasImage = false;
  /// Made in this order. A helper gets the system's libraries unasked, and a guest only these.
  std::vector<Mount> mounts;
  /// Programs of the host's, by name, that are to be on its PATH.
  std::vector<std::string> tools;
  /// Its descriptors from 3 on, which must stay open until the start. Only bwrap hands them on.
  std::vector<int> passed;
  /// That of the host, or the one that `networkSteps` have entered. Otherwise it has none.
  bool sharesNetwork = false;
  /// Whether a guest is meant to connect to any Unix socket of the host's.
  bool usesHostSockets = false;
  std::optional<Owner> user;
  /// The namespaces of an Overlay that it is to mount from.
  std::vector<int> entrance;
  /// What jailbox-netns is to do first.
  std::vector<std::string> networkSteps;
  /// A file that is to receive the ID of the first process; see policy::firstProcessIn().
  std::optional<int> report;

  /// Returns the number that the descriptor has inside.
  int pass(int descriptor) {
    passed.push_back(descriptor);
    return 2 + static_cast<int>(passed.size());
  }
};

/// The order to start `jailbox-ROLE` in that sandbox. `streams` are its descriptors 0 to 2.
launcher::Order orderFor(std::string role, std::vector<std::string> arguments, Sandbox sandbox,
                         const std::array<int, 3>& streams);

/// No program is taken from the project, nor from where the launcher would take none.
policy::Distrust distrustFor(const Project& project);

/// `runsc` for gVisor, else the runtime's own name.
std::string_view programOf(Runtime runtime);

/// Nothing if it is not installed.
std::optional<std::filesystem::path> findRuntime(Runtime runtime, const Project& project);

/// The host's network, and the files that name lookup and TLS need.
void shareInternet(Sandbox& sandbox);

/// The project at /workspace, with mounts over what `access` hides at its top level.
void shareProject(Sandbox& sandbox, const policy::Access& access, bool writable);

}  // namespace supervisor
