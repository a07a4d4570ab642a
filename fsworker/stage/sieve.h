#pragma once

#include <mutex>
#include <set>

#include "fsworker/stage/manifest.h"
#include "fsworker/veil/veil.h"

namespace fsworker {

/// A larger file with a secret is left out, so that memory stays flat.
constexpr uint64_t kMaxVeiled = uint64_t{4} << 20;

/// Decides what of the project is replaced in a stage, or left out. Any thread may use it.
class Sieve {
 public:
  Sieve(const StageRules& rules, policy::HostPaths host);

  /// `.git`, our own records, and the name that the Editor needs: no stage is given these.
  static bool isReserved(const RelativePath& path);

  /// `inPackages` says that the path lies in a dependency folder that git does not track.
  policy::Standing standingOf(const RelativePath& path, bool inPackages) const;
  policy::Standing standingOf(const RelativePath& path, const policy::Standing& parent,
                              bool inPackages) const;

  /// Of something that is hidden by its name, so that its other names can be known.
  /// `project` must outlive the sieve.
  void remember(const ipc::Fd& project, const RelativePath& path, const struct stat& status);

  /// Hidden folders may have gained files since they were last looked into.
  void doubtFolders();

  /// Whether a hidden file is a hard link to this one, or a hidden symbolic link leads to it.
  bool isOtherName(const RelativePath& path, const struct stat& status) const;

  /// Takes a file piece by piece, and returns false once it has put a finding in `reason`.
  Admits scanner(const RelativePath& path, std::string& reason) const;

  Treatment treatmentOf(const RelativePath& file, bool isTracked) const {
    return treatments_.of(file, isTracked);
  }

  /// A file with a secret's name is still scanned as Source if the agent has made it.
  Veil veilOver(const RelativePath& file, bool isTracked, std::string_view bytes) const;

  /// Whether a stage would not be given this file as it is.
  bool findsSecretIn(const RelativePath& path, bool isTracked, const Extent& bytes) const;

 private:
  void listLinkedIn(const RelativePath& folder) const;

  Treatments treatments_;
  std::string standInKey_;
  policy::HostPaths host_;
  mutable std::mutex mutex_;
  mutable std::set<std::pair<dev_t, ino_t>> hiddenFiles_;
  const ipc::Fd* project_ = nullptr;
  /// They may be large, so they are looked into only once a file with a second name turns up.
  std::set<RelativePath> hiddenFolders_;
  mutable bool areFoldersListed_ = false;
  std::set<RelativePath> hiddenTargets_;
};

/// Reasons for leaving a file out. One that is hidden by its name has none.
constexpr const char* kOtherName = "another name for a hidden file";
constexpr const char* kUnreadable = "unreadable";

}  // namespace fsworker
