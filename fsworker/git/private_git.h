#pragma once

// The stage's side. The agent may have written anything here, so git may be made to say or do
// anything; but this process sees no more than the agent does, and nobody takes its word.

#include "fsworker/git/refs.h"

namespace fsworker::git {

/// A `.git` in the stage.
struct PrivateGit {
  PrivateGit(const Site& site, const Path& workTree);

  bool hasHead() const;

  /// Whether it has what makes git take a folder for a repository.
  bool isWhole() const;

  /// Throws if git would wait for ever to open something in it.
  void requireNoPipe() const;

  Path folder;
  Git git;
};

/// Makes or refreshes each `.git` from its offer.
void furnish(const Site& site, capnp::List<ipc::GitState>::Reader bases,
             ipc::FromGit::Furnished::Builder reply);

void inspect(const Site& site, const std::string& repository, ipc::GitState::Builder state);

/// Writes to the transit file what the state reaches and the project's side does not have.
void packNews(const Site& site, ipc::ToGit::Pack::Reader request);

}  // namespace fsworker::git
