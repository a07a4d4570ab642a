#pragma once

#include <string>
#include <vector>

#include "ipc/loop.h"
#include "netbridge/relay/open_calls.h"
#include "netbridge/relay/store.h"

namespace netbridge::relay {

/// Lets a result through only once its call is stored. On a busy relay, those that come within a
/// few milliseconds share one commit, which costs several times as much as a row.
class ResultGate {
 public:
  ResultGate(ipc::Loop& loop, Store& store) : store_(store), window_(loop) {}

  void pass(CallRecord record, Answer answer, std::string_view packet);

  /// Call it before anything that must not overtake a result.
  void flush();

 private:
  void openWindow();

  Store& store_;
  ipc::Timer window_;
  std::vector<CallRecord> records_;
  std::vector<std::pair<Answer, std::string>> results_;
};

}  // namespace netbridge::relay
