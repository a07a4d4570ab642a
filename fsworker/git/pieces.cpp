#include "fsworker/git/pieces.h"

#include <algorithm>

namespace fsworker::git {
namespace {

constexpr uint64_t kMaxPiece = uint64_t{16} << 20;
constexpr size_t kOverlap = size_t{64} << 10;

}  // namespace

Stream streamOf(ipc::Fd file) {
  Stream stream(fdopen(file.get(), "r"), fclose);
  if (!stream) ipc::throwErrno("cannot read a file");
  file.release();
  return stream;
}

bool forEachPiece(FILE* stream, uint64_t size, const std::function<void(const Piece&)>& take) {
  std::string window;
  uint64_t left = size;
  do {
    const size_t kept = std::min(window.size(), kOverlap), count = std::min(left, kMaxPiece);
    window.erase(0, window.size() - kept).resize(kept + count);
    if (fread(window.data() + kept, 1, count, stream) < count) return false;
    take({std::string_view(window).substr(kept), window, count == size});
    left -= count;
  } while (left > 0);
  return true;
}

}  // namespace fsworker::git
