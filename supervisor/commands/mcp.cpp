#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "supervisor/commands/charter.h"
#include "supervisor/commands/commands.h"
#include "supervisor/launcher/programs.h"
#include "supervisor/serve/serve.h"
#include "supervisor/settings/project.h"

namespace supervisor {
namespace {

std::vector<std::string> serverArguments(const Project& project, const Arguments& arguments) {
  std::vector<std::string> words = {"mcp", project.root};
  for (const Option& option : settingOptions(Transport::Stdio)) {
    const auto given = arguments.options.find(option.name);
    if (given == arguments.options.end()) continue;
    for (const std::string& value : given->second) {
      words.push_back("--" + given->first);
      if (!option.valueName.empty()) words.push_back(value);
    }
  }
  return words;
}

void printClientConfiguration(const Arguments& arguments) {
  nlohmann::ordered_json servers;
  for (const std::string& dir : arguments.operands) {
    const Project project = Project::open(dir);
    const std::string base = "jailbox-" + project.root.filename().native();
    std::string name = base;
    for (int n = 2; servers.contains(name); ++n) name = fmt::format("{}-{}", base, n);
    servers[name] = {{"command", ownProgram().native()},
                     {"args", serverArguments(project, arguments)}};
  }
  fmt::print("{}\n", nlohmann::ordered_json{{"mcpServers", servers}}.dump(2));
}

int run(const Arguments& arguments) {
  Settings settings = loadSettings(Transport::Stdio, arguments);
  if (arguments.operands.size() <= 1) {
    charterServing(settings);
    return serve(std::move(settings));
  }
  printClientConfiguration(arguments);
  throw UsageError("a session has one root; the configuration above starts one server for each");
}

}  // namespace

Command mcpCommand() {
  return {"mcp", "DIR...", "Serve a local MCP client on stdio", settingOptions(Transport::Stdio),
          run};
}

}  // namespace supervisor
