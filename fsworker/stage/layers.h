#pragma once

#include "fsworker/stage/beneath.h"

namespace fsworker {

/// In the upper layer, how the overlay marks that something of the lower one is gone.
bool isWhiteout(const struct stat& status);

/// Whether this folder of the upper layer hides the lower one's of the same path.
bool isOpaque(const ipc::Fd& folder);

/// A stage's folders, and what an overlay of its two layers shows.
class Layers {
 public:
  static Layers open(const std::string& stage = "/stage");

  /// A mounted layer must not be changed, so writes then go through the mount. `data` is the data
  /// folder as it looks with the overlay in it, or is unset.
  void writeThrough(ipc::Fd data);

  /// From now on an agent may open any file at any moment.
  void expectAgent() { hasAgent_ = true; }
  bool hasAgent() const { return hasAgent_; }

  /// Tells this boot of the machine from any other.
  const std::string& boot() const { return boot_; }

  const ipc::Fd& data() const { return data_; }
  const ipc::Fd& upper() const { return upper_; }
  const ipc::Fd& lower() const { return lower_; }

  /// Where the stage's files are to be changed.
  const ipc::Fd& tree() const { return mount_ ? mount_ : upper_; }
  bool isMounted() const { return static_cast<bool>(mount_); }

  std::optional<struct stat> statusOf(const RelativePath& path) const;
  Opened contentOf(const RelativePath& path) const;

  /// Whether the upper layer lets through what the lower one may have at this path.
  bool showsLower(const RelativePath& path) const;

 private:
  const ipc::Fd& layerOf(const RelativePath& path) const;

  ipc::Fd data_;
  ipc::Fd upper_;
  ipc::Fd lower_;
  /// The mount is detached, and lasts only while this is open.
  ipc::Fd mountedData_;
  ipc::Fd mount_;
  std::string boot_;
  bool hasAgent_ = false;
};

}  // namespace fsworker
