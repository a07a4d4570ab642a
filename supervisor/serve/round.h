#pragma once

#include "policy/budget.h"
#include "supervisor/serve/call.h"

namespace supervisor {

/// Prepared changes that can land together, because none would have come out otherwise had those
/// before it landed first. That is plain only for files that are written through no link.
class Round {
 public:
  /// The most that the calls of a round hold in memory, unless it has only one.
  static constexpr size_t kMaxBytes = 4 * policy::kMiB;

  static bool writesFile(const Call& call) { return call.action.isWrite() || call.action.isEdit(); }

  /// `counts` are the session's so far.
  Round(const policy::Limits& limits, const policy::Counts& counts)
      : limits_(limits), counts_(counts) {}

  bool empty() const { return reaches_.empty(); }
  bool admits(const Call& call) const;

  /// After one that no round would admit, it admits no other.
  void add(const Call& call);

 private:
  const policy::Limits& limits_;
  policy::Counts counts_;
  std::vector<std::string> reaches_;
  size_t bytes_ = 0;
  bool allPlain_ = true;
};

}  // namespace supervisor
