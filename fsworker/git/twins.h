#pragma once

// A blob, commit or tag with a secret is kept out of a stage's history. Its *twin*, which has
// stand-ins, is stored under the original's name too, and git is told to replace the one by the
// other. So every commit keeps its id, and what the agent commits beside such a file names the
// original, and can be pushed.

#include "fsworker/git/refs.h"
#include "fsworker/git/versions.h"

namespace fsworker::git {

/// Beside the cached objects. The project's side must never take one of these for its original.
constexpr const char* kTwinsFolder = "twins";

constexpr const char* kSiftingFile = "sifting";

/// See ipc::GitSifting.
struct Sifting {
  static Sifting read(const Site& site, std::string_view repository);
  void write(const Site& site, std::string_view repository) const;

  std::string rules;
  Ids tips;
  std::set<std::string> paths;
  Refs twins;
};

/// Stores a twin, in place of any that the original has.
void storeTwin(const Git& bare, const Path& folder, const Object& original, std::string_view bytes,
               Refs& twins);

void removeTwin(const Path& folder, const std::string& original, Refs& twins);

/// Throws, saying why, if one of the agent's commits, each on a line, must never be the buyer's.
/// `base` is where they began.
void requireNoStandIn(const Git& git, const std::string& commits, const std::string& base,
                      const Refs& twins);

/// On the stage's side: makes git see no change in a file that holds its twin's bytes.
void settleTwinsInIndex(const Git& git, const Path& gitFolder, const Offer& offer);

}  // namespace fsworker::git
