#pragma once

#include <span>
#include <string_view>

#include "ipc/fetcher.capnp.h"
#include "policy/relative_path.h"

namespace fsworker {

struct Want {
  /// Of a file that is over the limit, this much is fetched.
  static constexpr size_t kHeadBytes = 1024;

  ipc::Part part;
  uint64_t limit = 0;
  /// Otherwise it is looked at before it is opened, since opening a pipe wakes whoever waits at it.
  bool knownAsFile = false;
};

/// What was found at one path.
struct Fetched {
  /// Throws what the error stands for, if there is one.
  const Fetched& orThrow() const;

  /// An errno, or 0.
  int error = 0;
  ipc::NodeType type = ipc::NodeType::ABSENT;
  uint64_t size = 0;
  /// Differs for another file, and after a change.
  uint64_t version = 0;
  /// The file is over the limit.
  bool partial = false;
  std::string_view bytes;
  uint16_t mode = 0;
  /// It is a file with hard links.
  bool hasOtherNames = false;
};

/// Where one thread gets the project's names and bytes: from the kernel, or through the fetcher.
/// It follows no link, and knows nothing of the policy.
class Source {
 public:
  virtual ~Source() = default;

  /// How many paths are worth asking for at once.
  virtual size_t reach() const = 0;

  /// Answers for the first path, and maybe for more, in order; never beyond one that is partial.
  /// All is valid until the next call.
  virtual std::span<const Fetched> fetch(Want want,
                                         std::span<const policy::RelativePath> paths) = 0;

  Fetched fetchOne(Want want, const policy::RelativePath& path) {
    return fetch(want, {&path, 1}).front();
  }
};

}  // namespace fsworker
