#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace policy {

/// Says whether a program lies where somebody else may have put it.
using Distrust = std::function<bool(const std::filesystem::path&)>;

/// The absolute folders of the PATH, each once.
std::vector<std::filesystem::path> searchPath();

std::optional<std::filesystem::path> findOnPath(std::string_view name, const Distrust& distrusts);

/// Throws, saying what to install, if there is none.
std::filesystem::path findBwrap(const Distrust& distrusts = {});

/// The program that loads ours, and their libraries.
std::filesystem::path systemLoader();

/// The folder of the C library and, if it lies elsewhere, the loader.
std::vector<std::string> systemLibraries();

struct Mount {
  enum Kind : int {
    /// These three show the host's file or folder `source`.
    ReadOnly,
    ReadOnlyIfPresent,
    Writable,
    /// An empty file system in memory, and one that stays empty.
    Memory,
    Blank,
    /// The few devices that every program expects.
    Devices,
    /// The host's device `source`.
    Device,
    /// A read-only file that holds the text `source`, and covers whatever was there.
    Text,
    /// The rest take no mount, which is quicker, and are as writable as the folder around them.
    Folder,
    Link,
    /// A file that holds the text `source`, and one that holds what the host's `source` does.
    File,
    Copy,
  };

  Kind kind;
  std::string place;
  std::string source;
  /// For what is made in memory.
  unsigned mode = 0755;
};

std::vector<Mount> libraryMounts();

/// A sandbox has new namespaces, no capabilities, and nothing to see but its mounts and /proc.
struct Bwrap {
  std::filesystem::path program;
  std::vector<Mount> mounts;
  /// Its first word is looked up in `programFolder`.
  std::vector<std::string> command;
  std::string programFolder = "/bin";
  bool sharesNetwork = false;
  bool isFirstProcess = false;
  /// The first mount is at `/`, and the user is its root, with no capability.
  bool ownsRoot = false;
  /// The user is root in there, whatever the mounts are.
  bool mapsToRoot = false;
  /// Those that it has all the same, in its own user namespace, as in CAP_SYS_CHROOT.
  std::vector<std::string> capabilities;
  /// For another runtime, which is then root of this sandbox's user namespace, and of nothing else.
  bool holdsRuntime = false;
  /// The descriptor that is to receive what firstProcessIn() reads.
  std::optional<int> report;
  /// The reading end of a pipe; see guardStart().
  std::optional<int> gate;

  /// `open` gives the descriptor from which bwrap can read a Text, a File or a Copy, or mount what
  /// is Writable.
  std::vector<std::string> commandLine(const std::function<int(const Mount&)>& open = {}) const;
};

int firstProcessIn(const std::string& report);

/// What to do about an error that bwrap printed.
std::string adviceForBwrap(std::string_view complaint);

/// For a status as a shell gives it, and as bwrap passes it on.
std::string describeExit(int status);

}  // namespace policy
