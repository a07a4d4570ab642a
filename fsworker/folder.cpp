#include "fsworker/folder.h"

#include <dirent.h>

#include <algorithm>
#include <cstring>

#include "fsworker/files.h"
#include "fsworker/refusals.h"

namespace fsworker {
namespace {

std::string readRecords(const ipc::Fd& fd) {
  std::string records;
  char chunk[1 << 15];
  while (const size_t size = ipc::check(getdents64(fd.get(), chunk, sizeof chunk), "list")) {
    records.append(chunk, size);
  }
  return records;
}

/// Quick to sort: it is small, and its first bytes mostly decide.
struct Name {
  explicit Name(const dirent64* entry) : record(entry) {
    std::memcpy(&leading, entry->d_name, strnlen(entry->d_name, sizeof leading));
    leading = be64toh(leading);
  }

  bool operator<(const Name& other) const {
    return leading != other.leading ? leading < other.leading
                                    : std::strcmp(record->d_name, other.record->d_name) < 0;
  }

  uint64_t leading = 0;
  const dirent64* record;
};

std::vector<Name> byName(const std::string& records) {
  std::vector<Name> sorted;
  for (size_t at = 0; at < records.size();) {
    const auto* record = reinterpret_cast<const dirent64*>(records.data() + at);
    at += record->d_reclen;
    const std::string_view name = record->d_name;
    if (name != "." && name != "..") sorted.emplace_back(record);
  }
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

}  // namespace

Entry Entry::of(const Workspace& workspace, const Place& place) {
  return {place.path, place.type, workspace.access.standing(place.path)};
}

std::vector<Entry> readFolder(const Workspace& workspace, const ipc::Fd& fd, const Entry& folder) {
  const std::string records = readRecords(fd);
  const std::vector<Name> sorted = byName(records);
  std::vector<Entry> entries;
  entries.reserve(sorted.size());
  for (const auto& [leading, record] : sorted) {
    policy::RelativePath path = folder.path / record->d_name;
    const policy::Standing standing = workspace.access.standing(path, folder.standing);
    const ipc::NodeType type =
        record->d_type == DT_UNKNOWN ? typeAt(fd, record->d_name) : typeOf(DTTOIF(record->d_type));
    entries.push_back({std::move(path), type, standing});
  }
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
