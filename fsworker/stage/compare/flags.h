#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fsworker/paths/workspace.h"
#include "fsworker/stage/compare/proposal.h"
#include "fsworker/stage/stage.h"

namespace fsworker {

/// Finds why a change needs the buyer's own yes. What surrounds a path counts as it is in the stage
/// and in the project alike, since any part of the stage may come to land.
class Flags {
 public:
  struct Subject {
    const RelativePath& from;
    const RelativePath& path;
    const Version& before;
    const Proposal& proposal;
  };

  /// All three must outlive it.
  Flags(const Stage& stage, const Workspace& project, ipc::ToReviewer::Terms::Reader terms);

  /// Makes what this link leads to count under its name too. Those of the base are known already.
  void addLink(const RelativePath& path, std::string_view target);

  std::vector<std::string> of(const Subject& subject);

 private:
  std::string danger(const Subject& subject) const;
  std::string damage(const Subject& subject) const;
  std::string hostUse(const Subject& subject) const;
  std::string hostUseAt(const RelativePath& path, std::string_view before,
                        std::string_view after) const;
  std::string hostUseThrough(const RelativePath& name, const RelativePath& folder) const;
  std::string posingAsRepository(const RelativePath& path);
  std::string strayingOfLink(const RelativePath& path, std::string_view target, int& budget) const;

  std::optional<RelativePath> destinationOf(const RelativePath& link,
                                            std::string_view target) const;
  std::vector<RelativePath> namesOf(const RelativePath& path) const;
  std::vector<std::string> targetsAt(const RelativePath& path) const;
  bool exists(const RelativePath& path) const;

  const Stage& stage_;
  const Workspace& project_;
  ipc::ToReviewer::Terms::Reader terms_;
  /// The links, by where they lead.
  std::multimap<RelativePath, RelativePath> links_;
  std::map<RelativePath, bool> posing_;
};

}  // namespace fsworker
