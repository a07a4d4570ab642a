#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ipc/fd.h"

namespace supervisor {

/// The overlays of some stages, or of folders that are laid out like stages. They are mounted in
/// namespaces of their own, and last as long as this object, or a sandbox that has entered them.
class Overlay {
 public:
  /// Throws, with the kernel's reason, if one cannot be mounted. Its namespaces lie within those of
  /// `outer`, and so have that one's mounts too.
  explicit Overlay(const std::vector<std::filesystem::path>& stages,
                   const Overlay* outer = nullptr);

  /// For a sandbox that is to mount StageFolder::tree().
  std::vector<int> entrance() const { return {descriptors_[0].get(), descriptors_[1].get()}; }

  /// That stage's data folder, with the overlay in it, for a helper: ".." leads nowhere from it.
  int dataOf(size_t stage) const { return descriptors_.at(kNamespaces + 2 * stage).get(); }

  /// The path by which this process can look into that overlay, and write there.
  std::filesystem::path lookoutOf(size_t stage) const;

 private:
  static constexpr size_t kNamespaces = 2;

  std::vector<ipc::Fd> descriptors_;
};

}  // namespace supervisor
