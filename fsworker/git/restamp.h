#pragma once

// Git knows by a file's inode and ctime that it is unchanged, and a copy has others. To hash each
// copy would be slow, and wrong for one with stand-ins, so the index is told the new ones.

#include <set>
#include <string_view>

#include "fsworker/git/store.h"

namespace fsworker::git {

std::string bytesOfId(std::string_view hex);

/// Stores the edited bytes of an index, with a new checksum.
void writeIndex(const Path& file, std::string index, size_t idSize);

/// On the project's side: makes git hash each file that is no longer the one that its entry knows.
void doubtReplaced(const Path& index, const Path& workTree, const Head& head);

/// On the stage's side: takes each file with the size and time of its entry for that entry's file,
/// unless it is among `changed`.
void adoptCopies(const Path& index, const Path& workTree, const Head& head,
                 const std::set<std::string_view>& changed = {});

}  // namespace fsworker::git
