#pragma once

#include <stdexcept>
#include <vector>

#include "supervisor/helpers/process.h"
#include "supervisor/serve/share/invitation.h"
#include "supervisor/settings/project.h"
#include "supervisor/settings/settings.h"

namespace supervisor {

/// A jailbox-relay with one job, in a sandbox of its own. It stores nothing, and
/// ends with this object or this process.
class PrivateRelay {
 public:
  /// The flags that are passed on to it.
  static std::vector<Option> options();

  /// For the charter. The job's terms are those of `settings`.
  static std::vector<std::string> argumentsFor(const Settings& settings,
                                               const Arguments& arguments);

  /// Returns once it listens.
  explicit PrivateRelay(const Project& project);

  const Invitation& invitation() const { return invitation_; }
  const std::string& publicKey() const { return publicKey_; }

  /// Makes a session with these settings the job's buyer.
  void admit(Settings& settings) const;

  /// It becomes readable when the relay is gone.
  int lifeline() const { return lifeline_.get(); }

  /// Why it is gone.
  std::string complaint() { return complaintOf(*process_); }

 private:
  std::string complaintOf(Process& process) const;
  std::vector<ipc::Fd> prepare();

  /// It is destroyed last, when the relay has been told to leave.
  std::optional<Process> process_;
  ipc::Fd lifeline_;
  ipc::Fd errors_;
  Invitation invitation_;
  std::string buyerUrl_;
  std::string publicKey_;
  std::string uid_;
};

}  // namespace supervisor
