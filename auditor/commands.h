#pragma once

// Each command returns its exit status, or throws what to tell the user.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace auditor {

enum ExitStatus { kSuccess = 0, kFailure = 1, kWrongUsage = 2, kUnproven = 3 };

struct Options {
  /// Without it, the log of `session` is meant.
  std::optional<std::string> log;
  /// Empty for the default.
  std::string session;
  std::vector<std::string> keys;
  std::optional<std::string> attestation;
  bool json = false;
};

/// The confined child that writes a session's log.
ExitStatus record();

/// The confined child that verifies a log which is to be resumed, and reports what it says.
ExitStatus recall();

ExitStatus verify(const Options& options);

ExitStatus showLog(const Options& options);

}  // namespace auditor
