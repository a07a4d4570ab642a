#pragma once

// Bytes that may be too many to hold at once.

#include <cstdio>
#include <functional>
#include <memory>
#include <string_view>

#include "ipc/fd.h"

namespace fsworker::git {

using Stream = std::unique_ptr<FILE, int (*)(FILE*)>;

Stream streamOf(ipc::Fd file);

struct Piece {
  std::string_view bytes;
  /// The same, after so much of the piece before that no key is cut in two.
  std::string_view window;
  /// It is the only one, as for up to 16 MiB.
  bool isWhole;
};

/// Of the next `size` bytes. Even none make a piece. False if the stream ends before them.
[[nodiscard]] bool forEachPiece(FILE* stream, uint64_t size,
                                const std::function<void(const Piece&)>& take);

}  // namespace fsworker::git
