#pragma once

#include <cstdlib>

#include "ipc/session_record.h"
#include "tests/unit/support/scratch.h"

namespace support {

/// Makes a scratch folder the home and the current folder, with no session in it.
class ScratchHome : public Scratch {
 public:
  ScratchHome() {
    setenv("HOME", path().c_str(), 1);
    unsetenv("XDG_STATE_HOME");
    std::filesystem::current_path(path());
  }
  ~ScratchHome() {
    std::error_code ignored;
    std::filesystem::current_path(previous_, ignored);
  }

  static std::string sessionFile(const std::string& id, std::string_view name) {
    return ".local/state/jailbox/sessions/" + id + "/" + std::string(name);
  }

  void store(const ipc::SessionRecord& record) const {
    write(sessionFile(record.id, ipc::kRecordFile), ipc::encodeRecord(record));
  }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
};

}  // namespace support
