#include "fsworker/folder.h"

#include <dirent.h>

#include <algorithm>

#include "fsworker/files.h"
#include "fsworker/refusals.h"

namespace fsworker {

Entry Entry::of(const Workspace& workspace, const Place& place) {
  return {place.path, place.type, workspace.access.standing(place.path)};
}

std::vector<Entry> readFolder(const Workspace& workspace, const ipc::Fd& fd, const Entry& folder) {
  std::vector<Entry> entries;
  alignas(dirent64) char records[1 << 15];
  while (const size_t size = ipc::check(getdents64(fd.get(), records, sizeof records), "list")) {
    for (size_t at = 0; at < size;) {
      const auto& record = *reinterpret_cast<const dirent64*>(records + at);
      at += record.d_reclen;
      const std::string_view name = record.d_name;
      if (name == "." || name == "..") continue;
      policy::RelativePath path = folder.path / name;
      const policy::Standing standing = workspace.access.standing(path, folder.standing);
      const ipc::NodeType type =
          record.d_type == DT_UNKNOWN ? typeAt(fd, record.d_name) : typeOf(DTTOIF(record.d_type));
      entries.push_back({std::move(path), type, standing});
    }
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.path.text(); });
  return entries;
}

uint64_t sizeOf(const ipc::Fd& folder, const Entry& entry) {
  if (entry.type != ipc::NodeType::FILE) return 0;
  const auto status = statusAt(folder, entry.name());
  return status ? status->st_size : 0;
}

void requireFolder(const Place& place) {
  if (place.type == ipc::NodeType::FOLDER) return;
  refuse(Reason::WrongType, "{} is a file, not a folder", place.shown);
}

void requireFile(const Place& place) {
  if (place.type == ipc::NodeType::FILE) return;
  if (place.type == ipc::NodeType::ABSENT) enforce(policy::doesNotExist(place.shown));
  refuse(Reason::WrongType, "{} is a folder, not a file", place.shown);
}

}  // namespace fsworker
