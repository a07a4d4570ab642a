#pragma once

// Git knows by a file's inode and ctime that it is unchanged, and a copy has others. To hash each
// copy would be slow, and wrong for one with stand-ins, so the index is told the new ones.

#include <map>
#include <set>
#include <string_view>

#include "fsworker/git/store.h"

namespace fsworker::git {

struct IdChange {
  std::string from;
  std::string to;
};

/// By path.
using IdChanges = std::map<std::string, IdChange>;

/// Stores `draft` as `index`, with at least one such change. Throws unless it has each old id.
void replaceIds(const Path& draft, const Path& index, IdChanges changes);

/// On the project's side: makes git hash each file that is no longer the one that its entry knows.
void doubtReplaced(const Path& index, const Path& workTree, const Head& head);

/// On the stage's side: takes each file with the size and time of its entry for that entry's file,
/// unless it is among `changed`.
void adoptCopies(const Path& index, const Path& workTree, const Head& head,
                 const std::set<std::string_view>& changed = {});

}  // namespace fsworker::git
