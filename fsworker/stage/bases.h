#pragma once

#include <atomic>
#include <vector>

#include "fsworker/stage/extent.h"
#include "fsworker/stage/record.h"

namespace fsworker {

/// The bytes of a stage's files as they were copied. They share one file, since making a file costs
/// more than filling it. Each starts on a block of its own, so that it can be freed in place.
class Bases {
 public:
  explicit Bases(const ipc::Fd& data);

  /// For when another process may have added some.
  void findEnd();

  /// Sets the record's offset and size. Any thread may call it. It gives up, keeps nothing and
  /// returns false once `admits` refuses a piece.
  bool store(const Extent& bytes, Record& record, const Admits& admits = {});

  Extent of(const Record& record) const { return {file_, record.offset, record.size}; }

  void release(const Record& record) const;

  /// Releases it by the next releaseRetired(), with its neighbours: each hole waits for the disk.
  void retire(const Record& record);
  uint64_t retiredRoom() const { return retiredRoom_; }
  void releaseRetired();

  /// Returns false if the disk has failed.
  bool sync() const;

  /// How much of the disk this many bytes take.
  static uint64_t roomFor(uint64_t size);

 private:
  std::shared_ptr<const ipc::Fd> file_;
  std::atomic<uint64_t> end_ = 0;
  std::vector<Record> retired_;
  uint64_t retiredRoom_ = 0;
};

}  // namespace fsworker
