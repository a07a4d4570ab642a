#pragma once

#include <filesystem>

#include "ipc/fd.h"
#include "ipc/session_record.h"

namespace supervisor {

/// Makes the folder in which new sessions are stored, if need be, and returns it.
std::filesystem::path prepareSessionRoot();

/// One session's folder in the state directory. It is locked, and so live, while this exists.
class SessionFolder {
 public:
  /// Makes a folder with a new id, and fills that and the time into the record.
  SessionFolder(const std::filesystem::path& root, ipc::SessionRecord record);

  /// Takes over the folder of a session that has died. Throws if it is live.
  explicit SessionFolder(const std::filesystem::path& existing);

  int fd() const { return fd_.get(); }
  const std::filesystem::path& path() const { return path_; }

  ipc::SessionRecord& record() { return record_; }
  void saveRecord() const;

 private:
  ipc::SessionRecord record_;
  std::filesystem::path path_;
  ipc::Fd fd_;
};

}  // namespace supervisor
