#pragma once

#include "fsworker/stage/layers.h"
#include "fsworker/stage/manifest.h"

namespace fsworker {

/// Changes the files of a stage in which an agent may be working, and their records with them.
/// Nothing of the agent's is dropped: a file is checked after it has been swapped out, and put back
/// if it has changed. Whoever uses it holds the stage's lock.
class Editor {
 public:
  /// At the stage's top. A file has this name just before it is swapped in, and just after it is
  /// swapped out.
  static constexpr const char* kSpare = ".jailbox-incoming";

  /// In the data folder: a copy that is being made and scanned, while nothing is mounted.
  static constexpr const char* kDraft = "draft";

  /// What it sets aside goes to `batch` in the data folder.
  Editor(Layers& layers, Manifest& manifest, RelativePath batch);

  /// A new batch for work of the agent's that the buyer has not given up, which `prune` leaves.
  static RelativePath newAside();

  /// After a process died with this intent.
  static void settle(const Layers& layers, Manifest& manifest, const Manifest::Item& intent);

  /// Whether the stage has at `path` what the record says, which is nothing if it was never seen.
  bool holdsBase(const RelativePath& path, const Record& record) const;

  /// Puts the base of `next` there, or the draft if it is Large, or else nothing. Returns false,
  /// and leaves all as it is, if the agent has changed the file or has it open to write.
  bool replace(const RelativePath& path, Record next, const timespec& modified);

  /// Gives a Copied record its file again, unless something else is there.
  void putBack(const RelativePath& path);

  /// Swaps a file of the agent's for `next`, and sets it aside. Its record stays. Returns false,
  /// and leaves the file, if it no longer holds `old` or is open to write.
  bool rewrite(const RelativePath& path, const Extent& old, const Extent& next, mode_t mode);

  /// Accepts one that is there. Returns false if something else is.
  bool makeFolder(const RelativePath& path, const Record& record);

  /// Removes the overlay's mark for a removed file, which without a mount is in the way of a new
  /// one. Returns the folder that holds the path.
  ipc::Fd uncover(const RelativePath& path) const;

  /// Moves what the agent has there, with all in it, out of the stage. Records stay as they are.
  void setAside(const RelativePath& path);

  /// Makes the file or link that a record describes, and returns its status. The caller removes one
  /// that `admits` has cut short.
  static struct stat create(const ipc::Fd& folder, const std::string& name, const Record& record,
                            const Extent& bytes, const timespec& modified,
                            const Admits& admits = {});

 private:
  bool trade(const ipc::Fd& parent, const std::string& name, const Record& old, const Record& next);
  bool spareHoldsBase(const Record& record) const;
  void moveOut(const RelativePath& path, const RelativePath& kept);
  void clearSpare();

  Layers& layers_;
  Manifest& manifest_;
  RelativePath batch_;
};

}  // namespace fsworker
