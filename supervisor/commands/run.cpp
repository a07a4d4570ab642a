#include "supervisor/commands/charter.h"
#include "supervisor/commands/commands.h"
#include "supervisor/run/launch.h"

namespace supervisor {
namespace {

int runInside(const Arguments& arguments) {
  Settings settings = loadSettings(Transport::Run, arguments, ".");
  if (!arguments.command.empty()) settings.run.command = arguments.command;
  if (settings.run.command.empty()) {
    throw UsageError(
        arguments.has("workspace")
            ? R"(name the command after --, or in the workspace, as in: command = ["bash"])"
            : "name the command after --, as in: jailbox run . -- bash");
  }
  settings.run.workspace = arguments.value("workspace");
  charterRun(settings);
  return runCommandInside(std::move(settings));
}

}  // namespace

Command runCommand() {
  return {"run", "[DIR] -- COMMAND", "Run a local agent, and all that it starts, inside the walls",
          settingOptions(Transport::Run), runInside};
}

}  // namespace supervisor
