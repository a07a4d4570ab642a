#pragma once

#include "fsworker/git/refs.h"
#include "fsworker/git/repository.h"
#include "fsworker/git/versions.h"

namespace fsworker::git {

/// Adds to the stage's cache what `tips` reach and it lacks, but for a subfolder no file. The
/// project's own store would not do: it also holds whatever was once added or stashed, and its `gc`
/// would take objects from under the stage.
void cacheHistory(const Site& site, const Repository& repository, const Tips& tips);

/// What the cache has been filled from. Once a shallow clone has been deepened, the same tips reach
/// further, and it has another name.
Path tipsRecordOf(const Site& site, const Repository& repository);

/// While the cache has a file of this name, it may hold secrets, and no run may see it.
constexpr const char* kUnsifted = "unsifted";

/// Adds to the cache those of these objects that the project has, and returns them. `bare` must
/// have no remote.
Ids cacheObjects(const Site& site, const Repository& repository, const Git& bare, const Ids& ids);

void dropFromCache(const Site& site, const Repository& repository, const Git& bare, const Ids& ids);

}  // namespace fsworker::git
