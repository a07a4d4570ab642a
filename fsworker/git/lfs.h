#pragma once

// The content of files in Git LFS, which lies outside git's objects. A commit holds only a pointer.

#include "fsworker/git/parcels.h"
#include "fsworker/git/refs.h"
#include "fsworker/git/repository.h"
#include "fsworker/git/versions.h"

namespace fsworker::git {

/// The SHA-256 of the content, if these bytes are a pointer.
std::optional<std::string> lfsIdIn(std::string_view bytes);

/// Where Git LFS keeps the project's content.
Path lfsStoreOf(const Repository& repository);

/// Git LFS looks for it there, beside a store of git's `objects`, and beside each alternate one.
Path lfsFile(const Path& folder, const std::string& id);

/// Copies to the stage's cache what the newest commit of each local branch points to, as `cached`
/// reads it. Returns the pointers to what it has left out, for a secret.
std::vector<Version> cacheLfsContent(const Site& site, const Repository& repository,
                                     const Git& cached, Tips tips,
                                     const std::function<bool(std::string_view path)>& isAllowed);

/// On the stage's side: a parcel for all that the agent's commits point to.
void sendLfsContent(const Git& git, const std::string& revisions);

/// Keeps it apart. Throws if it is damaged, or holds a stand-in.
void receiveLfsContent(const Path& received, const Parcel& parcel, FILE* bytes);

/// Gives the project what has been received for these commits.
void keepLfsContent(const Site& site, const Repository& repository, const std::string& revisions);

/// Only the git folder is writable, so a store outside it gets nothing. Throws, with what to do
/// about that, while it lacks what has been received for these commits.
void requireLfsContent(const Site& site, const Repository& repository,
                       const std::string& revisions);

}  // namespace fsworker::git
