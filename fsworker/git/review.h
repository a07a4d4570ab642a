#pragma once

// The project's side of a review. It never opens the stage's .git: the agent's commits come as a
// pack, which git's fsck must pass, and stay apart from the project's until they are applied.

#include <functional>

#include "fsworker/git/refs.h"
#include "fsworker/git/repository.h"

namespace fsworker::git {

/// What the stage's side claims, once its ids and names are known to be only that.
struct Claim {
  explicit Claim(ipc::GitState::Reader state);

  Tips tips;
  std::string operation;
};

/// One line of git's raw format for differences. The path is the work tree's.
struct Difference {
  std::string path;
  uint32_t oldMode;
  uint32_t newMode;
  /// Empty for none.
  std::string oldId;
  std::string newId;

  static Difference parse(std::string_view summary, std::string_view path);
};

/// Runs a command that prints those, with `-z`.
std::vector<Difference> differences(const Git& git, const Words& arguments);

std::vector<Difference> differencesBetween(const Git& git, const std::string& from,
                                           const std::string& to);

/// Paths of the project, each with what the buyer's git does with it. `top` and `config` are what a
/// survey has just found.
std::map<std::string, std::string> hostFiles(const Site& site, const Repository* top,
                                             const Config& config);

/// It opens the repository only if the agent has changed a ref.
void receive(const Site& site, const std::function<const Repository&()>& open,
             ipc::GitState::Reader state, ipc::GitCommits::Builder reply);

void plan(const Site& site, const Repository& repository, ipc::GitState::Reader state,
          ipc::GitMove::Builder move);

void keep(const Site& site, const Repository& repository, ipc::ToGit::Keep::Reader request);

/// These two throw, saying why, unless the branch is still checked out and where it was left.
void move(const Site& site, const Repository& repository, ipc::GitMove::Reader step);
void moveBack(const Site& site, const Repository& repository, ipc::GitMove::Reader step);

}  // namespace fsworker::git
