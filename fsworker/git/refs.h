#pragma once

// What both sides ask of a repository.

#include "fsworker/git/store.h"

namespace fsworker::git {

constexpr const char* kStash = "refs/stash";
constexpr std::string_view kReplaceRefs = "refs/replace/";

struct Tips {
  Head head;
  /// A symbolic one has "ref: TARGET" in place of an id.
  Refs refs;

  /// A line for each id, HEAD's too, as `--stdin` takes them.
  std::string lines(std::string_view before = "") const;
};

Head readHead(const Git& git);

/// HEAD, the branches, the tags and the remotes, and what lies below `more`.
Tips readTips(const Git& git, const Words& more = {});

/// Whether git's plain files say that readTips() would give these, which spares starting git. Any
/// other way to store refs gives false. `common` is the git folder of the main work tree.
bool hasTips(const Path& gitFolder, const Path& common, const Tips& tips, const Words& more = {});

/// The buyer's own, without those that name twins.
Tips tipsOf(const Offer& offer);

bool isId(std::string_view text);

bool isSymbolic(std::string_view value);

/// "main" for "refs/heads/main", and "tags/v1" for "refs/tags/v1".
std::string shortName(std::string_view ref);

/// Before the first commit an id is empty, and that comes before all.
bool isAncestor(const Git& git, const std::string& older, const std::string& newer);

/// A commit, or the empty tree in place of none.
std::string treeOf(const Git& git, const std::string& id);

/// "merge", "rebase" and so on, if one is unfinished.
std::string operationIn(const Path& gitFolder);

/// Throws, to say that none of the agent's commits can be the buyer's, as one of them does `what`.
[[noreturn]] void refuseCommits(std::string_view what);

}  // namespace fsworker::git
