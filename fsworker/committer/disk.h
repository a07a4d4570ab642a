#pragma once

// The only code that changes the project. Callers have checked the policy.

#include <string>
#include <string_view>
#include <vector>

#include "fsworker/paths/content.h"
#include "fsworker/paths/resolver.h"

namespace fsworker {

/// One name in a folder that is open for syncing.
struct Slot {
  Slot beside(std::string other) const { return {folder, std::move(other)}; }

  const ipc::Fd& folder;
  std::string name;
};

/// Makes the folders that are missing above a place, and removes them again unless it is kept.
class Parents {
 public:
  explicit Parents(const Place& place);
  Parents(const Parents&) = delete;
  ~Parents() { removeNew(); }

  Slot slot() const { return {folders_.back(), name_}; }

  /// The innermost one that existed, then each new one.
  const std::vector<ipc::Fd>& folders() const { return folders_; }

  void keep() { newNames_.clear(); }

 private:
  void removeNew();

  std::string name_;
  std::vector<ipc::Fd> folders_;
  std::vector<std::string> newNames_;
};

void syncFile(const ipc::Fd& file);
void syncFolder(const ipc::Fd& folder);
void setMode(const ipc::Fd& node, mode_t mode);

/// These two make something empty, for its owner alone unless `mode` lets others in.
ipc::Fd createFile(const Slot& slot);
ipc::Fd createFolder(const Slot& slot, mode_t mode = 0);

void createLink(const Slot& slot, const std::string& target);
void removeNode(const Slot& slot, ipc::NodeType type);
void append(const ipc::Fd& file, const Content& content);

/// From the start to the end, truncating last. If that fails, it tries to put `old` back.
void writeInPlace(const Place& place, const Content& old, const Content& content, mode_t mode);

/// Fails with EEXIST if `to` is taken.
void renameToFreeName(const Slot& from, const Slot& to, ipc::NodeType type);

/// The same where the kernel cannot do it in one step: it first claims the name with an empty
/// file or folder.
void renameOverClaim(const Slot& from, const Slot& to, ipc::NodeType type);

/// Removes such a claim that a crash has left, and says whether there was one.
bool removeClaim(const Slot& slot);

}  // namespace fsworker
