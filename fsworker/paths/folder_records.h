#pragma once

#include <dirent.h>

#include <string_view>

#include "ipc/fd.h"

namespace fsworker {

/// Visits each entry but `.` and `..`, from where the descriptor stands.
void forEachRecord(const ipc::Fd& folder, const auto& visit) {
  alignas(dirent64) char chunk[1 << 15];
  while (const size_t size = ipc::check(getdents64(folder.get(), chunk, sizeof chunk), "list")) {
    for (size_t at = 0; at < size;) {
      const auto* record = reinterpret_cast<const dirent64*>(chunk + at);
      at += record->d_reclen;
      const std::string_view name = record->d_name;
      if (name != "." && name != "..") visit(*record);
    }
  }
}

}  // namespace fsworker
