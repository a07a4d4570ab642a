#pragma once

#include <condition_variable>

#include "fsworker/paths/dependencies.h"
#include "fsworker/stage/sieve.h"
#include "ipc/thread_team.h"

namespace fsworker {

/// Unless git tracks it, the stage keeps no base of such a file.
inline bool isLarge(const struct stat& file) {
  return file.st_size >= kLargeFile;
}

/// A path at which the project does not hold what the stage was given.
struct Task {
  bool isScanned() const { return !inPackages || isWrittenLocally(path); }

  RelativePath path;
  Record old;
  /// Only of the project's that is still there.
  struct stat status;
  /// What the stage should have: None for nothing.
  Record::Kind wanted = Record::None;
  bool inPackages = false;
  std::string reason;
  /// Only for a secret's name is it more than Source.
  Treatment treatment = Treatment::Source;
  bool isTracked = false;
};

/// Walks the project beside the records. It reads no file, and does not look at the stage.
class Survey {
 public:
  struct Terms {
    const ipc::Fd& project;
    const Manifest& manifest;
    Sieve& sieve;
    const ipc::ThreadTeam& team;
    /// The rules have changed, so no record can be taken at its word.
    bool doubtsAll = false;
    /// Called before a folder is listed, by one thread at a time.
    std::function<void(const RelativePath&)> onFolder;
  };

  struct Findings {
    /// Those that want to be Large, Linked or Mirrored are only proposals, and were not entered.
    std::vector<Task> tasks;
    /// Folders below the top that hold a `.git`.
    std::vector<std::string> nested;
    /// Folders in which every name has a record, each with a stamp that will spare its listing.
    std::vector<Manifest::Item> complete;
  };

  explicit Survey(Terms terms) : terms_(std::move(terms)) {}

  /// Adds a path, with all below it.
  void add(const RelativePath& path);

  /// Adds what lies in a folder.
  void enter(const RelativePath& folder, bool inPackages);

  /// Goes through what has been added since the last call.
  Findings walk();

 private:
  struct Folder {
    RelativePath path;
    bool inPackages;
    /// The one name to look at, if not all.
    std::string only;
  };

  struct Visit;

  void work();

  Terms terms_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Folder> waiting_;
  unsigned busy_ = 0;
  Findings findings_;
};

}  // namespace fsworker
