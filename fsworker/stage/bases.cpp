#include "fsworker/stage/bases.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "fsworker/paths/files.h"

namespace fsworker {

Bases::Bases(const ipc::Fd& data)
    : file_(std::make_shared<ipc::Fd>(openAt(data, "base", O_RDWR | O_CREAT, 0600))) {}

void Bases::findEnd() {
  end_ = roomFor(statusOf(*file_).st_size);
}

bool Bases::store(const Extent& bytes, Record& record, const Admits& admits) {
  record.offset = end_.fetch_add(roomFor(bytes.size));
  record.size = 0;
  bool admitted = true;
  try {
    bytes.forEachPiece([&](std::string_view piece) {
      admitted = !admits || admits(piece);
      if (!admitted) return false;
      record.size += piece.size();
      writeAt(*file_, record.offset + record.size - piece.size(), piece);
      return true;
    });
  } catch (const std::system_error&) {
    release(record);
    throw;
  }
  if (!admitted) release(record);
  return admitted;
}

// Where the file system makes no holes, the room stays taken until the stage is removed.
void Bases::release(const Record& record) const {
  if (record.size == 0) return;
  fallocate(file_->get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, record.offset,
            roomFor(record.size));
}

void Bases::retire(const Record& record) {
  retired_.push_back({.offset = record.offset, .size = roomFor(record.size)});
  retiredRoom_ += retired_.back().size;
}

bool Bases::sync() const {
  return fdatasync(file_->get()) == 0;
}

void Bases::releaseRetired() {
  std::ranges::sort(retired_, {}, &Record::offset);
  Record hole;
  for (const Record& next : retired_) {
    if (next.offset != hole.offset + hole.size) {
      release(hole);
      hole = {.offset = next.offset};
    }
    hole.size += next.size;
  }
  release(hole);
  retired_.clear();
  retiredRoom_ = 0;
}

uint64_t Bases::roomFor(uint64_t size) {
  constexpr uint64_t kBlock = 4096;
  return (size + kBlock - 1) / kBlock * kBlock;
}

}  // namespace fsworker
