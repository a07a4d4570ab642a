#include "supervisor/settings/preset.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "supervisor/commands/charter.h"
#include "supervisor/commands/commands.h"
#include "supervisor/run/agent/login.h"
#include "supervisor/run/agent/program.h"
#include "supervisor/run/launch.h"
#include "supervisor/settings/config.h"
#include "supervisor/settings/preset_run.h"

namespace supervisor {
namespace {

/// What a Command's views point to.
struct PresetLabels {
  std::string name;
  std::string summary;
};

int runPreset(const std::string& name, const Arguments& arguments) {
  const std::vector<Preset> presets = outlineOfConfig().presets;
  const auto preset = std::ranges::find(presets, name, &Preset::name);
  if (preset == presets.end()) throw std::runtime_error("config.toml has just changed; try again");
  Settings settings = settingsForPreset(*preset, arguments);
  charterRun(settings);
  // An image may have the agent itself.
  if (settings.run.image.empty() && settings.run.dockerfile.empty()) {
    settings.run.command.front() = findAgent(*preset, Project::open(settings.dir));
  }
  publishLoginPort(settings.run);
  return runCommandInside(std::move(settings));
}

Command commandFor(const Preset& preset) {
  const auto labels = std::make_shared<const PresetLabels>(
      PresetLabels{preset.name, fmt::format("Run {} on a stage of this folder", preset.title)});
  return {labels->name, "[-- ARGS]", labels->summary, settingOptions(Transport::Run),
          [labels](const Arguments& arguments) { return runPreset(labels->name, arguments); }};
}

}  // namespace

std::vector<Command> presetCommands(std::string_view asked) {
  std::vector<Command> commands;
  for (const Preset& preset : builtInPresets()) commands.push_back(commandFor(preset));
  if (asked.empty() || asked.starts_with('-') ||
      std::ranges::count(commands, asked, &Command::name) > 0) {
    return commands;
  }
  for (const Preset& preset : outlineOfConfig().presets) {
    if (preset.name == asked) commands.push_back(commandFor(preset));
  }
  return commands;
}

}  // namespace supervisor
