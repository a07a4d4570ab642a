#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "supervisor/commands/charter.h"
#include "supervisor/commands/commands.h"
#include "supervisor/serve/serve.h"
#include "supervisor/settings/credential.h"

namespace supervisor {
namespace {

// In `jailbox --resume DIR`, the parser has taken the folder for the token.
void reclaimFolder(Arguments& arguments) {
  if (!arguments.has("resume") || !arguments.operands.empty() || arguments.has("dir")) return;
  std::string& word = arguments.options["resume"].back();
  std::error_code missing;
  if (!word.empty() &&
      (!arguments.has("workspace") || std::filesystem::is_directory(word, missing))) {
    arguments.operands.push_back(std::exchange(word, ""));
  }
}

int run(const Arguments& given) {
  Arguments arguments = given;
  reclaimFolder(arguments);
  if (!arguments.has("uid")) {
    if (const auto uid = uidFromCredential()) arguments.options["uid"] = {*uid};
  }
  Settings settings = loadSettings(Transport::Relay, arguments);
  if (settings.uid.empty() && settings.reconnectToken.empty()) {
    std::error_code missing;
    if (settings.dir.find('/') == std::string::npos && settings.dir != "~" &&
        !std::filesystem::exists(settings.dir, missing)) {
      throw UsageError(
          fmt::format("{0} is no command, preset or folder; jailbox --help lists the commands, and "
                      "[presets.{0}] in config.toml would describe an agent",
                      settings.dir));
    }
    throw UsageError(
        fmt::format("to serve {} through a relay, give --uid TOKEN or set "
                    "J41_JAILBOX_UID; jailbox --help lists the commands",
                    settings.dir));
  }
  charterServing(settings);
  return serve(std::move(settings));
}

}  // namespace

Command connectCommand() {
  return {"connect", "DIR", "Serve an agent through a relay", settingOptions(Transport::Relay),
          run};
}

}  // namespace supervisor
