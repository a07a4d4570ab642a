#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "policy/refusal.h"
#include "supervisor/session/call.h"

namespace supervisor {

/// What became of a change, for an agent that asks for it again.
struct Outcome {
  void writeTo(ipc::Result::Builder result) const;

  Summary summary;
  /// The refusal's message, or an edit's diff.
  std::string text;
  /// The agent knows it only by what it asked for, and may have meant a new change.
  bool byContent = false;
};

/// What a session keeps of past calls: so that no overwrite loses the buyer's work, and so that no
/// change is applied twice.
class Memory {
 public:
  /// Takes note of a call that has been logged.
  void learn(const Call& call, ipc::Result::Reader result);

  /// For a resumed session: the hash that the agent knows a file by, and a change that landed.
  void noteSeen(const std::string& path, std::string hash) { seen_[path] = std::move(hash); }
  void noteDelivered(const std::string& delivery, Outcome outcome);

  /// Refuses a prepared overwrite of a file that has changed since the agent saw it.
  std::optional<policy::Refusal> checkFresh(const Call& call) const;

  /// The outcome of an earlier call of which this one is a repeat.
  std::optional<Outcome> recall(const Call& call);

  void forgetHeardOutcomes() { std::erase_if(awaited_, std::mem_fn(&Awaited::heard)); }

 private:
  using Time = std::chrono::steady_clock::time_point;

  struct Awaited {
    std::string fingerprint;
    bool isOverwrite;
    Outcome outcome;
    /// When it was settled, or if it has been heard, when that was.
    Time since;
    bool heard;
  };

  void forgetOvertaken(const Call& call);
  void follow(const Call& change);
  void keepOutcome(const Call& call, ipc::Result::Reader result);

  /// An empty hash stands for a file that the agent found missing.
  std::map<std::string, std::string, std::less<>> seen_;
  std::map<std::string, Outcome> delivered_;
  std::deque<std::string> deliveryOrder_;
  /// Of changes whose agent was told to ask again.
  std::deque<Awaited> awaited_;
};

}  // namespace supervisor
