#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "ipc/fd.h"

namespace fsworker {

/// Is given a file piece by piece, and says whether to go on.
using Admits = std::function<bool(std::string_view)>;

/// A run of bytes in an open file. It may be of any size, so it is read in pieces.
struct Extent {
  /// All that the file holds now.
  static Extent of(ipc::Fd file);
  static Extent holding(std::string_view bytes);

  /// Ends early if the file has shrunk, or once `take` returns false. Returns whether it took all.
  bool forEachPiece(const Admits& take) const;

  std::string read() const;
  bool equals(const Extent& other) const;

  /// Into an empty file. It gives up once `admits` refuses a piece.
  void copyTo(const ipc::Fd& target, const Admits& admits = {}) const;

  std::shared_ptr<const ipc::Fd> file;
  uint64_t offset = 0;
  uint64_t size = 0;
};

void writeAt(const ipc::Fd& file, uint64_t offset, std::string_view bytes);

}  // namespace fsworker
