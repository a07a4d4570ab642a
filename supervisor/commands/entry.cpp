#include "supervisor/commands/entry.h"

#include <algorithm>

#include "supervisor/buyer/web/clerks.h"
#include "supervisor/commands/commands.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/settings/diagnostics.h"
#include "supervisor/settings/upstream.h"

namespace supervisor {

int runCommandLine(const policy::Planning& /*planning*/, launcher::Beginning& beginning,
                   std::span<char*> arguments) try {
  const LauncherLine line(std::move(beginning.line), beginning.launcher);
  const std::vector<std::string> words(arguments.begin(), arguments.end());
  blotOutProxyLogin(arguments);
  if (words.size() == 3 && words[0] == web::kClerkWord) return web::workAsClerk(words[1], words[2]);

  std::vector<Command> commands = {
      connectCommand(),
      shareCommand(),
      mcpCommand(),
      runCommand(),
      scanCommand(),
      statusCommand(),
      sessionsCommand(),
      attachCommand(),
      execCommand(),
      approveCommand(),
      rejectCommand(),
      pauseCommand(),
      resumeCommand(),
      extendCommand(),
      allowCommand(),
      publishCommand(),
      acceptCommand(),
      abortCommand(),
      stagesCommand(),
      reviewCommand(),
      webCommand(),
      diffCommand(),
      applyCommand(),
      discardCommand(),
      undoCommand(),
      pruneCommand(),
      logCommand(),
      verifyCommand(),
      doctorCommand(beginning.trials),
  };
  const std::string asked = words.empty() ? "" : words[0];
  const bool isKnown = std::ranges::count(commands, asked, &Command::name) > 0;
  const std::vector<Command> presets = presetCommands(isKnown ? "" : asked);
  commands.insert(std::ranges::find(commands, "run", &Command::name), presets.begin(),
                  presets.end());
  return dispatch(commands, words);
} catch (const UsageError& error) {
  showError(error.what());
  return kWrongUsage;
} catch (const std::exception& error) {
  showError(error.what());
  return kFailure;
}

}  // namespace supervisor
