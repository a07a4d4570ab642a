#pragma once

// All that can be asked of the launcher. Each request gets one reply, which begins with a string:
// empty, or why the request has failed.

#include <sys/types.h>

#include <array>
#include <string>
#include <tuple>
#include <vector>

#include "policy/confine/bwrap.h"
#include "supervisor/settings/enclosure.h"

namespace policy {

inline auto fieldsOf(Mount& it) {
  return std::tie(it.kind, it.place, it.source, it.mode);
}

}  // namespace policy

namespace supervisor::launcher {

using Words = std::vector<std::string>;

/// Where the file server of a VM has the guest's root.
constexpr const char* kVmRoot = "/guest";
/// In the guest: the words of its first command, each with a NUL after it.
constexpr const char* kVmCommandFile = "/run/jailbox/command";

/// In the state folder: a link to each place that a run has written without review.
constexpr const char* kExposedFolder = "exposed";

enum class Request {
  /// A Charter. It is taken once, and only before anything has been started.
  Charter,
  /// An Order. The reply has the process's ID, its command line, a pidfd, and unless the process
  /// is a child of the asker, a pipe that will give its status.
  Start,
  /// A Scope, and whether the new line takes over from this one. The reply has that line.
  Branch,
  /// A Scope. The reply says whether the launcher now leaves.
  Narrow,
  // For these, see favours.h.
  Account,
  Connect,
  Distrusts,
  Listen,
  Look,
  Notify,
};

/// What a line to the launcher is still good for.
enum class Scope { Everything, Forwarders, Renewals, Clerks, Nothing };

/// What the user's flags and configuration give a command. It is drawn up before the command has
/// read a file of an agent's, and binds all later requests. Paths are as the user gave them.
struct Charter {
  /// Those that may be staged.
  Words projects;
  /// Where the committer and git may land changes.
  Words landing;
  /// What the sandbox of a run may write, and what else it is to see.
  Words writable;
  Words shown;
  /// Shell commands that print a secret.
  Words commands;
  /// The arguments with which `jailbox` may be started again, and those for a private relay.
  Words ownArguments;
  Words relayArguments;

  /// It may start a guest, with its network.
  bool runs = false;
  bool usesImages = false;
  bool usesGpg = false;
  /// The bridge may have the host's network.
  bool isOnline = false;
  bool keepsNotes = false;
  bool servesPage = false;
};

inline auto fieldsOf(Charter& it) {
  return std::tie(it.projects, it.landing, it.writable, it.shown, it.commands, it.ownArguments,
                  it.relayArguments, it.runs, it.usesImages, it.usesGpg, it.isOnline, it.keepsNotes,
                  it.servesPage);
}

/// A process to start.
struct Order {
  /// In place of a descriptor: /dev/null.
  static constexpr int kNothing = -1;

  /// A row of roles.cpp, which runs in a sandbox, or of errands.cpp.
  std::string role;
  Words arguments;
  /// These become its descriptors 0, 1, 2 and so on. It inherits no others.
  std::vector<int> descriptors;
  /// Folders from which no program is to be taken, besides those of the charter.
  Words exposed;
  /// The user and mount namespaces of an overlay, in which it is to start.
  std::vector<int> namespaces;
  /// See Cgroup::doors().
  std::vector<int> doors;

  // The rest is as in helpers/sandbox.h.
  Runtime runtime = Runtime::Bwrap;
  std::vector<policy::Mount> mounts;
  Words tools;
  Words networkSteps;
  bool sharesNetwork = false;
  bool hasImage = false;
  bool usesHostSockets = false;
  /// Empty, or a user and a group.
  std::vector<uid_t> owner;
  /// The number that it has inside, or 0.
  int report = 0;
  bool isVerbose = false;

  /// Returns the number that the descriptor has inside.
  int pass(int descriptor) {
    descriptors.push_back(descriptor);
    return static_cast<int>(descriptors.size()) - 1;
  }

  /// In the order in which they are attached to the message.
  auto allDescriptors() { return std::array{&descriptors, &namespaces, &doors}; }
};

inline auto fieldsOf(Order& it) {
  return std::tie(it.role, it.arguments, it.descriptors, it.exposed, it.namespaces, it.doors,
                  it.runtime, it.mounts, it.tools, it.networkSteps, it.sharesNetwork, it.hasImage,
                  it.usesHostSockets, it.owner, it.report, it.isVerbose);
}

}  // namespace supervisor::launcher
