#pragma once

// Where the project is a subfolder, its stage gets every commit and tree, since a new commit must
// name what lies beside the project. It gets none of those files' bytes. Git would stop at a
// missing blob, so one *blank* line is stored under the name of each.

#include "fsworker/git/parcels.h"
#include "fsworker/git/repository.h"
#include "fsworker/git/versions.h"

namespace fsworker::git {

/// Beside the cached objects. The project's side must never take one of these for its original.
constexpr const char* kBlanksFolder = "blanks";

/// Whether the stage gets no version of this path of the work tree. It does get those files above
/// the project that tell git how to treat it.
bool liesBeside(const Repository& repository, std::string_view path);

void addBlanks(const Git& bare, const Path& cache, const Ids& ids);
void removeBlanks(const Path& cache, const Ids& ids);

/// On the stage's side. The agent may write the very bytes of a file beside the project, as of an
/// empty one. A pack leaves such a blob out, so it goes as a parcel.
void sendNamesakes(const Git& git, const Path& gitFolder, const Path& cache);

void receiveNamesake(const Git& received, const Parcel& parcel, FILE* bytes);

/// Throws if one of the agent's commits names, within the project, a blob that it has only as a
/// blank. The next start would show it the bytes.
void requireNoBlank(const Site& site, const Repository& repository, const std::string& commits);

}  // namespace fsworker::git
