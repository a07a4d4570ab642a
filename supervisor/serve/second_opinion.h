#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ipc/link.h"
#include "supervisor/buyer/audience.h"
#include "supervisor/serve/call.h"
#include "supervisor/settings/settings.h"

namespace supervisor {

/// Puts content to SovGuard, through the bridge and one question at a time, and lets the answer
/// tighten what was decided here. Without a key, it asks nothing and changes nothing.
class SecondOpinion {
 public:
  /// Bytes that are about to be released or written.
  struct Subject {
    std::string_view content;
    std::string_view path;
    bool confidential = false;
    bool runsOnHost = false;
  };

  struct Opinion {
    using Action = ipc::FromBridge::Advice;

    /// Why there is no verdict; empty if there is one.
    std::string unavailable;
    Action action = Action::ALLOW;
    double score = 0;
    /// Its flags and its warnings.
    std::string findings;
    /// Why the verdict does not cover all of the content; empty if it does.
    std::string unscanned;
  };

  SecondOpinion(ipc::Loop& loop, ipc::Link& bridge, Audience& audience, const Settings& settings)
      : bridge_(bridge),
        audience_(audience),
        enabled_(settings.usesSovguard()),
        strict_(settings.strict),
        timer_(loop) {}

  bool enabled() const { return enabled_; }

  /// Whether to ask. Throws Refused if what may not be sent may not go unscanned either.
  bool concerns(Call& call, const Subject& subject) const;

  /// `onOpinion` runs once, later, unless the question is withdrawn.
  void ask(const Subject& subject, std::function<void(const Opinion&)> onOpinion);
  void withdraw();
  bool waiting() const { return timer_.running(); }

  /// Throws ProtocolError for an answer to a question that was never put.
  void hear(ipc::FromBridge::Opinion::Reader message);

  /// Notes the opinion on the call. Throws Refused if that settles it.
  void weigh(Call& call, const Opinion& opinion);

  /// Throws Refused if a file whose read was blocked lies at `path` or below it.
  void requireUnblocked(std::string_view path) const;

  /// What a search would show, less the files that are blocked or that --allow names.
  std::string linesToSend(Call& call, ipc::Result::Reader result,
                          const policy::Access& access) const;

  /// Whether the result may show something that is blocked or unscanned, and so needs redact().
  bool mayReveal(ipc::Result::Reader result) const;
  void redact(ipc::Result::Reader result, ipc::Result::Builder redacted) const;

 private:
  void deliver(const Opinion& opinion);
  void remember(const Opinion& opinion);
  void goWithout(Call& call, const std::string& why);

  ipc::Link& bridge_;
  Audience& audience_;
  bool enabled_;
  bool strict_;

  ipc::Timer timer_;
  uint64_t lastId_ = 0;
  std::string lastKey_;
  std::function<void(const Opinion&)> onOpinion_;

  /// By a hash of all that was asked.
  std::map<std::string, Opinion> verdicts_;
  std::deque<std::string> verdictOrder_;
  std::set<std::string, std::less<>> blockedPaths_;

  /// What the buyer has been told since SovGuard last worked well.
  std::set<std::string> toldFaults_;
  std::chrono::steady_clock::time_point lastFault_;
};

}  // namespace supervisor
