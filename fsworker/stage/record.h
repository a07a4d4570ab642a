#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>

namespace fsworker {

/// What a stage keeps of a mode: never a set-ID bit.
constexpr mode_t kStagedModeBits = S_IFMT | ACCESSPERMS;

/// Tells, without reading it, that a file is as it was. An empty one matches no file.
struct Stamp {
  static Stamp of(const struct stat& status);

  /// The same, but empty for what has just changed: it could change again within one tick of the
  /// file system's clock.
  static Stamp ofSettled(const struct stat& status);

  bool operator==(const Stamp&) const = default;

  /// For a file with hard links, each of which changes its ctime.
  bool hasSizeAndTimeOf(const Stamp& other) const {
    return size == other.size && modified == other.modified;
  }

  /// For a file that has been renamed, which also does.
  bool isFileOf(const Stamp& other) const {
    return inode == other.inode && hasSizeAndTimeOf(other);
  }

  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified = 0;
  int64_t changed = 0;
};

/// What a stage was given at one path. The agent never saw a path of the project that has none.
struct Record {
  /// Stored, so only ever appended to.
  enum Kind : uint8_t {
    None,
    /// A file or a symbolic link in the upper layer. Its base is kept.
    Copied,
    Folder,
    /// A file in the lower layer: a hard link, or the copy of a package manager's record.
    /// It has no base: the project's file is the same one for as long
    /// as it has the size and time of `project`.
    Linked,
    /// A dependency folder in the lower layer, or a folder in one.
    Mirrored,
    /// The project has it, and the agent never saw it, or anything in it.
    LeftOut,
    /// A large file in the upper layer. Like a Linked one, it has no base.
    Large,
  };

  bool isFolder() const { return kind == Folder || kind == Mirrored; }
  bool isUpperFile() const { return kind == Copied || kind == Large; }
  bool wasSeen() const { return kind != None && kind != LeftOut; }

  Kind kind = None;
  /// The type and the permissions, as in st_mode.
  mode_t mode = 0;
  /// The project's file, while it is known to hold the base. A folder, while it is known to hold
  /// no name that lacks a record.
  Stamp project;
  /// The stage's file, likewise.
  Stamp staged;
  /// Where the base lies in the file of bases.
  uint64_t offset = 0;
  uint64_t size = 0;
  /// A Folder that is, or lies in, a dependency folder which was copied.
  bool holdsPackages = false;
  /// Why it was left out, or why a copy has stand-ins.
  std::string reason;
  /// An env file that git tracks.
  bool isTracked = false;
};

}  // namespace fsworker
