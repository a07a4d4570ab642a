#pragma once

#include "supervisor/launcher/begin.h"
#include "supervisor/settings/command_line.h"

namespace supervisor {

Command connectCommand();
Command shareCommand();
Command mcpCommand();
Command runCommand();
/// Those that are built in, and the one that config.toml has under the name `asked`, if any.
std::vector<Command> presetCommands(std::string_view asked);
Command scanCommand();
Command statusCommand();
Command sessionsCommand();
Command attachCommand();
Command execCommand();
Command approveCommand();
Command rejectCommand();
Command pauseCommand();
Command resumeCommand();
Command extendCommand();
Command allowCommand();
Command publishCommand();
Command acceptCommand();
Command abortCommand();
Command reviewCommand();
Command webCommand();
Command diffCommand();
Command applyCommand();
Command discardCommand();
Command undoCommand();
Command stagesCommand();
Command pruneCommand();
Command logCommand();
Command verifyCommand();
Command doctorCommand(std::span<const launcher::TrialPlace> trials);

}  // namespace supervisor
