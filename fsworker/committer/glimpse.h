#pragma once

#include <string>

#include "fsworker/committer/disk.h"

namespace fsworker {

/// Dates a new file's last reading back, so that the next one shows.
void markUnread(const ipc::Fd& file);

/// The moment in which our file has the name, although a save of the buyer's is about to get it
/// back. A program that reads then, and saves what it has read, would drop that save.
class Glimpse {
 public:
  /// While the save is in `temp`, and our file in `slot`.
  Glimpse(const Slot& temp, Slot slot);

  /// Once the save is back. Returns the name of its copy, if one was needed.
  std::string keepSaveIfSeen() const;

 private:
  Slot slot_;
  ipc::Fd save_;
  ipc::Fd ours_;
};

}  // namespace fsworker
