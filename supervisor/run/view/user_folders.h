#pragma once

// Where the user's programs keep their things on the host.

#include <string_view>

#include "supervisor/record/paths.h"

namespace supervisor {

/// The words of a list in a table.
std::vector<std::string> wordsOf(std::string_view list);

/// Empty unless the variable holds an absolute path. Of a list, it is the first.
Path pathInVariable(const char* name);

/// Of a path that is given from the home, such as ".cache/pip", where the XDG variables put it.
Path userFolder(const Path& home, const Path& relative);

/// Whether a folder is for things of every kind, as the home, ~/.local, ~/bin and /tmp are.
bool isGeneralFolder(const Path& folder, const Path& home);

/// What exists below `root` that one of these patterns names, and none that begins with `!`. As in
/// a shell, a wildcard takes no dot file. `**/` may stand before the last name. It leads
/// through no link.
std::vector<Path> matchesBelow(const Path& root, std::string_view patterns);

/// With `~` for the home.
std::string abbreviated(const Path& path, const Path& home);

}  // namespace supervisor
