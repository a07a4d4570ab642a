#include <fmt/core.h>

#include "supervisor/commands/commands.h"
#include "supervisor/session/serve.h"

namespace supervisor {
namespace {

int run(const Arguments& arguments) {
  Settings settings = loadSettings(Transport::Relay, arguments);
  if (settings.uid.empty()) {
    throw UsageError(
        fmt::format("to serve {} through a relay, give --uid TOKEN or set "
                    "J41_JAILBOX_UID; jailbox --help lists the commands",
                    settings.dir));
  }
  return serve(std::move(settings));
}

}  // namespace

Command connectCommand() {
  return {"connect", "DIR", "Serve an agent through a relay", settingOptions(Transport::Relay),
          run};
}

}  // namespace supervisor
