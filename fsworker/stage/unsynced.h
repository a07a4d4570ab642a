#pragma once

#include <string>
#include <vector>

#include "fsworker/stage/layers.h"
#include "fsworker/stage/manifest.h"

namespace fsworker {

/// The paths at which a stage is given files that may not be on the disk yet. To sync each would
/// slow every start, so only this list is synced, beforehand. If the machine goes down before the
/// files have followed, they are taken out again, or an emptied one would pass for the agent's
/// work.
///
/// The file holds the ID of the boot, and then each path with a NUL at its end.
class Unsynced {
 public:
  /// Whoever uses it holds the stage's lock.
  Unsynced(Layers& layers, Manifest& manifest) : layers_(layers), manifest_(manifest) {}

  static bool isEmpty(const Layers& layers);

  /// Before the files are written, or at least before their records are saved.
  void add(const std::vector<RelativePath>& paths) const;

  /// Syncs the files, and empties the list.
  void flush() const;

  /// If the list is from an earlier boot, takes its files out, for the next refresh to bring again.
  /// It sets aside those that the agent may have written.
  void recover() const;

  /// Those, until a start has named them: the first to open the stage may be one who tells nobody.
  std::vector<RelativePath> setAside() const;
  void forgetSetAside() const;

 private:
  void append(const char* list, const std::vector<RelativePath>& paths) const;
  std::vector<RelativePath> pathsIn(const char* list) const;
  bool takeOut(const RelativePath& path, const RelativePath& aside) const;
  void clear() const;

  Layers& layers_;
  Manifest& manifest_;
};

}  // namespace fsworker
