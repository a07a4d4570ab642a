#pragma once

#include "fsworker/git/pieces.h"
#include "fsworker/git/repository.h"

namespace fsworker::git {

/// Reads any number of a repository's blobs, the agent's too, through one git.
class Blobs {
 public:
  Blobs(const Site& site, const Repository& repository);

  /// Empty if it is too large to show. With a path, its line ends are those of a checkout there.
  /// For a pointer of the agent's, it is the content in Git LFS that would come over with it.
  std::optional<std::string> read(const std::string& id, const std::string& path);

 private:
  struct Batch {
    Batch(const Git& git, const char* mode);
    Batch(const Git& git, const char* mode, std::pair<ipc::Fd, ipc::Fd> input,
          std::pair<ipc::Fd, ipc::Fd> output);

    /// The size. What follows it is left to read.
    size_t ask(const std::string& id) const;

    ipc::Fd questions;
    Stream answers;
    Running running;
  };

  Path received_;
  Git git_;
  Batch sizes_;
  Batch contents_;
};

/// The files in which the work tree differs from HEAD, as the project names them, each with HEAD's
/// blob. That is empty for a file that HEAD lacks and git does not ignore.
std::map<std::string, std::string> uncommittedIn(const Repository& repository);

}  // namespace fsworker::git
