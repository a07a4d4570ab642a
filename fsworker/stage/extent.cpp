#include "fsworker/stage/extent.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "fsworker/paths/files.h"

namespace fsworker {
namespace {

constexpr uint64_t kPieceSize = uint64_t{1} << 20;

}  // namespace

Extent Extent::of(ipc::Fd file) {
  const uint64_t size = statusOf(file).st_size;
  return {std::make_shared<const ipc::Fd>(std::move(file)), 0, size};
}

Extent Extent::holding(std::string_view bytes) {
  return of(ipc::makeMemoryFile(bytes));
}

bool Extent::forEachPiece(const Admits& take) const {
  const auto buffer = std::make_unique_for_overwrite<char[]>(std::min(size, kPieceSize));
  for (uint64_t done = 0; done < size;) {
    const size_t count = ipc::check(
        pread(file->get(), buffer.get(), std::min(size - done, kPieceSize), offset + done), "read");
    if (count == 0 || !take({buffer.get(), count})) return false;
    done += count;
  }
  return true;
}

std::string Extent::read() const {
  std::string bytes;
  forEachPiece([&](std::string_view piece) {
    bytes += piece;
    return true;
  });
  return bytes;
}

bool Extent::equals(const Extent& other) const {
  uint64_t at = other.offset;
  return size == other.size && forEachPiece([&](std::string_view piece) {
           at += piece.size();
           return Extent{other.file, at - piece.size(), piece.size()}.read() == piece;
         });
}

void Extent::copyTo(const ipc::Fd& target, const Admits& admits) const {
  uint64_t done = 0;
  forEachPiece([&](std::string_view piece) {
    if (admits && !admits(piece)) return false;
    const uint64_t at = std::exchange(done, done + piece.size());
    // The image of a disk is mostly holes, and must stay so.
    if (piece.size() == kPieceSize && piece.find_first_not_of('\0') == piece.npos) {
      ipc::check(ftruncate(target.get(), static_cast<off_t>(done)), "write");
    } else {
      writeAt(target, at, piece);
    }
    return true;
  });
}

void writeAt(const ipc::Fd& file, uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t count =
        ipc::check(pwrite(file.get(), bytes.data(), bytes.size(), offset), "write");
    bytes.remove_prefix(count);
    offset += count;
  }
}

}  // namespace fsworker
