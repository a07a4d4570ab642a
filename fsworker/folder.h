#pragma once

#include <string>
#include <vector>

#include "fsworker/resolver.h"

namespace fsworker {

/// Something in a folder, and what the policy makes of it.
struct Entry {
  policy::RelativePath path;
  /// ABSENT for a pipe, socket or device.
  ipc::NodeType type;
  policy::Standing standing;

  static Entry of(const Workspace& workspace, const Place& place);

  std::string name() const { return std::string(path.name()); }
  bool isFolder() const { return type == ipc::NodeType::FOLDER; }
  bool visible() const { return type != ipc::NodeType::ABSENT && standing.visible(isFolder()); }

  /// Its path from a folder that it lies in.
  std::string_view below(const policy::RelativePath& folder) const {
    return path.text().substr(folder.isRoot() ? 0 : folder.text().size() + 1);
  }
};

/// All that `folder` holds, visible or not, by name. `fd` is fresh from openFolder().
std::vector<Entry> readFolder(const Workspace& workspace, const ipc::Fd& fd, const Entry& folder);

/// 0 unless it is a file, and still there.
uint64_t sizeOf(const ipc::Fd& folder, const Entry& entry);

void requireFolder(const Place& place);
void requireFile(const Place& place);

}  // namespace fsworker
