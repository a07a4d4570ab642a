#pragma once

// The files of a history, in all their versions.

#include <set>

#include "fsworker/git/git.h"
#include "fsworker/git/pieces.h"

namespace fsworker::git {

using Ids = std::set<std::string, std::less<>>;

/// As `--stdin` takes them.
std::string linesOf(const Ids& ids, std::string_view before = "");

struct Version {
  /// The blob's.
  std::string id;
  /// In the work tree.
  std::string path;
  bool isLink = false;
};

using TakeVersion = std::function<void(Version)>;

/// Of each file or link that one of the commits has, and none of its parents. A line for each id.
void forEachNewVersion(const Git& git, std::string_view commits, const TakeVersion& take);

void forEachVersionIn(const Git& git, const std::string& tree, const TakeVersion& take);

struct Object {
  std::string id;
  std::string_view type;
};

/// A line for each id. It passes over those that are missing.
void forEachObject(const Git& git, std::string_view ids,
                   const std::function<void(const Object&, const Piece&)>& take);

/// Those that git has.
Ids presentAmong(const Git& git, std::string_view ids);

/// As a loose object. Returns its id.
std::string storeObject(const Git& git, std::string_view type, std::string_view bytes);

Path looseObject(const Path& folder, std::string_view id);

}  // namespace fsworker::git
