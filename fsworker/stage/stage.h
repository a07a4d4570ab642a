#pragma once

// A stage, as jailbox-stager sees it. docs/stage-format.md describes what is on disk.
//
// It is read from its two layers, which needs no mount, and is sound while an agent writes.

#include <functional>
#include <optional>

#include "fsworker/stage/extent.h"
#include "fsworker/stage/layers.h"
#include "fsworker/stage/manifest.h"
#include "fsworker/stage/unsynced.h"
#include "policy/relative_path.h"

namespace fsworker {

/// A path at which the stage does not hold what it was given.
struct Difference {
  policy::RelativePath path;
  /// None or LeftOut for what the agent has added.
  Record base;
  /// Of whatever type, FIFOs included. Unset if it is gone.
  std::optional<struct stat> now;
  /// A file or folder that cannot be read, or that lies too deep. Nothing below it is reported.
  bool unreadable = false;
};

/// Holds the stage's lock, so make one for each request. While it lives, no other process changes
/// a record or a base, and no save of the buyer's is followed. The agent does not wait for it.
class Stage {
 public:
  /// Waits for the lock, and reads what others have recorded meanwhile.
  Stage(Layers& layers, Manifest& manifest);
  Stage(const Stage&) = delete;
  ~Stage();

  /// In name order, a folder before what it holds. It looks only at the upper layer, and reads only
  /// files whose stamps have changed; one that was merely touched is no difference. Each file in an
  /// added or removed folder is reported. `enters` is asked about each folder, whether or not that
  /// differs itself. A `.git` is reported like any added file or folder, but never entered.
  /// `from` is a Folder.
  void forEachDifference(const std::function<bool(const policy::RelativePath&)>& enters,
                         const std::function<void(const Difference&)>& visit,
                         const policy::RelativePath& from = {}) const;

  Record recordOf(const policy::RelativePath& path) const;

  /// Of a Copied record: a file's bytes, or a link's text. Valid while the lock is held.
  Extent baseOf(const Record& record) const;

  /// The agent's file, or its link's text. Throws std::system_error if it is neither by now.
  Extent contentOf(const policy::RelativePath& path) const;

  /// Says what the agent's version of `path` is to be compared with from now on. `mode` has the
  /// type in it, and is 0 for nothing; `bytes` count for a file or a link.
  ///
  /// Once a change has landed, give the agent's side of it: the base with the accepted hunks, not
  /// what they were merged into. To make it wait again, give what the project gets back, and keep
  /// the lock until it has that. Each call is stored at once, and whole or not at all.
  void setBase(const policy::RelativePath& path, mode_t mode, const Extent& bytes = {});

  /// Gives the stage a file or link of the project's, or nothing, as both its version and its base.
  /// Returns false if that would show a secret, or if the agent has changed what is there.
  bool follow(const policy::RelativePath& path, mode_t mode, const Extent& bytes);

  /// Puts the base back at `path` and below it, also in a stage that is live. What the agent had
  /// there moves to the same path in `discarded/BATCH`.
  void discard(const policy::RelativePath& path, const std::string& batch);

  Unsynced unsynced() const { return {layers_, manifest_}; }
  Layers& layers() const { return layers_; }
  Manifest& manifest() const { return manifest_; }

 private:
  Layers& layers_;
  Manifest& manifest_;
};

}  // namespace fsworker
