// `log` and `verify` are the auditor's commands: all that knows the log's format is there.

#include <unistd.h>

#include "ipc/fd.h"
#include "supervisor/commands/commands.h"
#include "supervisor/launcher/programs.h"

namespace supervisor {
namespace {

[[noreturn]] void becomeAuditor(const char* command, const Arguments& arguments) {
  std::vector<const char*> words = {"jailbox-auditor", command};
  for (const std::string& word : arguments.operands) words.push_back(word.c_str());
  words.push_back(nullptr);
  const std::string program = helperProgram("auditor");
  execv(program.c_str(), const_cast<char* const*>(words.data()));
  ipc::throwErrno("cannot run " + program);
}

}  // namespace

Command logCommand() {
  const auto run = [](const Arguments& arguments) -> int { becomeAuditor("log", arguments); };
  return {"log", "[LOG]", "Show what happened in a session", {}, run, true};
}

Command verifyCommand() {
  const auto run = [](const Arguments& arguments) -> int { becomeAuditor("verify", arguments); };
  return {"verify", "[LOG]", "Check a session's signed log", {}, run, true};
}

}  // namespace supervisor
