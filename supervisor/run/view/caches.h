#pragma once

#include "supervisor/changes/overlay.h"
#include "supervisor/run/interior.h"
#include "supervisor/run/view/cache_table.h"
#include "supervisor/run/view/shelf.h"

namespace supervisor {

/// The user's caches of downloaded packages. The sandbox sees each through an overlay, whose upper
/// layer lasts as its home does, so it can use and add to them and the user's own never change.
///
/// The overlays ignore fsync(), and a package manager trusts what it finds in its cache. So the
/// layers bear a mark while they may hold what is not on the disk, and one from an earlier boot
/// has them dropped.
class Caches {
 public:
  Caches() = default;
  Caches(const Caches&) = delete;
  /// Syncs the layers, and removes the mark. Nothing may write in them any more.
  ~Caches();

  /// Mounts them, with the upper layers in `shelter`. It only warns of one that cannot be mounted.
  void mount(const Shelf& shelf, const Path& shelter);

  void lay(Shelf& shelf, Layout& layout, Interior& interior) const;

  /// Null if there is none.
  const Overlay* overlay() const { return overlay_ ? &*overlay_ : nullptr; }

  /// Where the layers are. Empty if there are none.
  const Path& layers() const { return layers_; }

  std::vector<std::string> names() const;

  struct Cache {
    const CacheKind* kind;
    /// As the user's settings spell it, and where the package manager inside is to look.
    Path source;
    Path place;
    /// Tells it so, if there is need.
    std::string variable;
    /// Holds its layers.
    Path folder;
  };

 private:
  Path claimLayers(const Path& shelter);
  void markUnsynced(const Path& layers) const;
  void dropUnmountable();

  std::vector<Cache> caches_;
  Path layers_;
  ipc::Fd lock_;
  std::optional<Overlay> overlay_;
};

}  // namespace supervisor
