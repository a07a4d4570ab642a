#include <fcntl.h>
#include <unistd.h>

#include "supervisor/commands/commands.h"
#include "supervisor/diagnostics.h"

namespace {

// Were one of them closed, a socket or the log would take its number and receive our output.
void fillStandardDescriptors() {
  int fd = -1;
  do {
    fd = open("/dev/null", O_RDWR);
  } while (fd >= 0 && fd <= STDERR_FILENO);
  if (fd >= 0) close(fd);
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace supervisor;
  fillStandardDescriptors();
  const Command commands[] = {
      connectCommand(), mcpCommand(),    scanCommand(),  statusCommand(), attachCommand(),
      approveCommand(), rejectCommand(), pauseCommand(), resumeCommand(), extendCommand(),
      acceptCommand(),  abortCommand(),  diffCommand(),  undoCommand(),   pruneCommand(),
      logCommand(),     verifyCommand(),
  };
  return dispatch(commands, {argv + 1, argv + argc});
} catch (const supervisor::UsageError& error) {
  supervisor::showError(error.what());
  return supervisor::kWrongUsage;
} catch (const std::exception& error) {
  supervisor::showError(error.what());
  return supervisor::kFailure;
}
