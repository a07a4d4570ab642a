#pragma once

#include "fsworker/git/config.h"
#include "fsworker/git/store.h"

namespace fsworker::git {

/// One of the buyer's checkouts.
struct Repository {
  /// The folder, at or above the project, whose `.git` the project belongs to.
  static std::optional<Path> findTop(const Site& site);

  static Path workTreeOf(const Site& site, const std::string& name);

  /// Throws unless git can read it.
  static Repository open(const Site& site, const std::string& name);

  /// Throws, with what to do about it, if `.git` leads to some other folder's repository.
  void requireOwn(const Site& site) const;

  /// A path of the work tree's, as the project sees it.
  std::string inProject(std::string_view path) const;

  /// Finds the agent's objects too, and writes new ones among those.
  Git withReceived(const Site& site) const;

  std::string name;
  Path workTree;
  /// Holds HEAD and the index.
  Path folder;
  /// Holds the objects, the config and the hooks. It differs only for a linked worktree.
  Path common;
  /// The project, as "packages/app/", if it lies below the work tree's top.
  std::string subfolder;
  Config config;
  /// Runs at the work tree's top, with the filters and merge drivers off.
  Git git;
};

bool isWithin(const Path& path, const Path& folder);

}  // namespace fsworker::git
