#include "supervisor/settings/preset_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "policy/letter_case.h"
#include "policy/text.h"
#include "supervisor/settings/config.h"
#include "supervisor/settings/diagnostics.h"
#include "supervisor/settings/gateways.h"
#include "supervisor/settings/project.h"
#include "supervisor/settings/services.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;
using Service = RunSettings::Service;

std::string hostVariable(const std::string& name) {
  const char* value = getenv(name.c_str());
  return value == nullptr ? "" : std::string(policy::trim(value));
}

std::string_view nameIn(std::string_view assignment) {
  return assignment.substr(0, assignment.find('='));
}

bool isPassed(const RunSettings& run, const std::string& name) {
  return std::ranges::count(run.variables, name, nameIn) > 0 ||
         std::ranges::count(run.secrets, name, &RunSettings::Secret::name) > 0;
}

// As the agent will find it, if --env sets it or the host has it.
std::string valueForAgent(const RunSettings& run, const std::string& name) {
  const auto given = std::ranges::find(run.variables.rbegin(), run.variables.rend(), name, nameIn);
  if (given == run.variables.rend() || *given == name) return hostVariable(name);
  return std::string(policy::trim(given->substr(name.size() + 1)));
}

void passIfSet(RunSettings& run, const std::string& name) {
  if (!hostVariable(name).empty() && !isPassed(run, name)) run.variables.push_back(name);
}

// From a subfolder too, but not from a repository of its own that merely lies below a workspace.
std::string pickWorkspace(const Arguments& arguments) {
  const auto workspaces = outlineOfConfig().workspaces;
  std::error_code missing;
  fs::path folder =
      fs::canonical(arguments.has("dir") ? expandHome(arguments.value("dir")) : ".", missing);
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    Values names;
    for (const auto& [name, dir] : workspaces) {
      if (fs::equivalent(expandHome(dir), folder, missing)) names.push_back(name);
    }
    if (names.size() > 1) {
      throw UsageError(fmt::format("the workspaces {} have the same dir; choose with --workspace",
                                   fmt::join(names, " and ")));
    }
    if (!names.empty()) return names.front();
    if (arguments.has("dir") || fs::exists(folder / ".git", missing)) break;
  }
  return "";
}

/// Returns false if the proxy cannot carry the key there.
bool turnToGateway(Service& service, const std::string& variable, const RunSettings& run) {
  constexpr std::string_view kScheme = "https://";
  const std::string url = policy::lowerCase(valueForAgent(run, variable));
  if (!url.starts_with(kScheme)) {
    showWarning(fmt::format(
        "{} is no https address, so the key stays out; for a server on this machine add "
        "--host-port N, and --secret {} if it needs the key",
        variable, service.variables.front()));
    return false;
  }
  const std::string rest = url.substr(kScheme.size());
  try {
    setServiceKey(service, "hosts", {rest.substr(0, rest.find_first_of("/?#"))});
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("{}: {}", variable, error.what()));
  }
  return true;
}

/// Aims the service at the gateway that the agent will use, if any. Returns false if it cannot.
bool aimKey(Service& service, const std::string& gateway, const RunSettings& run,
            const Preset& preset) {
  // A service that config.toml describes has the hosts that the user wants.
  if (std::ranges::count(run.services, service.name, &Service::name) > 0) return true;
  if (!gateway.empty()) return turnToGateway(service, gateway, run);
  const std::string file = fileThatNamesGateway(service.name, preset.name, run);
  if (file.empty()) return true;
  const std::vector<std::string> variables = gatewayVariables(service.name, preset.name);
  const std::string remedy =
      variables.empty()
          ? fmt::format("set hosts under [credentials.{}] in config.toml", service.name)
          : "export " + variables.front();
  showWarning(fmt::format(
      "{} names a gateway, so the key stays out; {} to send it there, or add --credential {} to "
      "send it to {}",
      file, remedy, service.name, service.hosts.front()));
  return false;
}

/// Returns whether the agent gets a key of this service, in any way.
bool offerKey(RunSettings& run, Service service, const Preset& preset) {
  std::string gateway;
  for (const std::string& variable : gatewayVariables(service.name, preset.name)) {
    const std::string url = valueForAgent(run, variable);
    if (url.empty()) continue;
    if (url.find('@') != url.npos) {
      throw UsageError(fmt::format("{} holds a login, which the agent could read", variable));
    }
    passIfSet(run, variable);
    if (gateway.empty()) gateway = variable;
  }
  const auto isGiven = [&](const std::string& name) {
    return isPassed(run, name) || std::ranges::any_of(run.credentials, [&](const Service& other) {
             return std::ranges::count(other.variables, name) > 0;
           });
  };
  if (std::ranges::any_of(service.variables, isGiven)) return true;
  const auto isSet = [](const std::string& name) { return !hostVariable(name).empty(); };
  if (!service.source && std::ranges::none_of(service.variables, isSet)) return false;
  // A credential would open its hosts under --network none.
  if (aimKey(service, gateway, run, preset) && run.network != "none") {
    run.credentials.push_back(std::move(service));
  } else {
    // Agents do not start without a key, even for a server that wants none.
    for (const std::string& name : service.variables) {
      run.variables.push_back(name + "=" + service.standIn());
    }
  }
  return true;
}

// The review takes the place of the agent's own prompts, and only what is staged gets one.
bool stagesAllWrites(const Settings& settings) {
  const RunSettings& run = settings.run;
  if (run.direct) return false;
  const auto landsAtOnce = [&](const RunSettings::Mount& mount) {
    std::error_code missing;
    const fs::path path = mount.path;
    return mount.writable && !settings.readonly &&
           (fs::is_directory(path, missing) || fs::is_regular_file(path, missing)) &&
           !(run.protectGit && fs::is_regular_file(path / ".git/HEAD", missing));
  };
  const auto share = std::ranges::find_if(run.mounts, landsAtOnce);
  if (share == run.mounts.end()) return true;
  showWarning(fmt::format(
      "the agent keeps its own prompts, since {} is writable and is no repository; with --snapshot "
      "or :ro they are off",
      share->path));
  return false;
}

Values commandOf(const Preset& preset, Values given, bool isUnattended) {
  const auto isGiven = [&](std::string_view option) {
    return std::ranges::count(given, nameIn(option), nameIn) > 0;
  };
  const auto startsWithOneOf = [&](const Values& words) {
    return !given.empty() && std::ranges::count(words, given.front()) > 0;
  };
  Values added;
  if (isUnattended && std::ranges::none_of(preset.overriddenBy, isGiven) &&
      !startsWithOneOf(preset.otherSubcommands)) {
    added = preset.unattendedArgs;
  }
  // Most parsers refuse an option that comes twice. One whose value is a word of its own stays.
  if (std::ranges::all_of(added, [](const std::string& word) { return word.starts_with('-'); })) {
    std::erase_if(added, isGiven);
  }
  const int skipped = startsWithOneOf(preset.workingSubcommands) ? 1 : 0;
  given.insert(given.begin() + skipped, added.begin(), added.end());
  given.insert(given.begin(), preset.command.begin(), preset.command.end());
  return given;
}

void keepFilesFor(Preset& preset, bool isUnattended, bool hasKey) {
  std::erase_if(preset.files, [&](const Preset::File& file) {
    return (file.when == Preset::File::Unattended && !isUnattended) ||
           (file.when == Preset::File::WithKey && !hasKey) ||
           (file.when == Preset::File::WithLoginOnly && hasKey);
  });
}

}  // namespace

Settings settingsForPreset(Preset preset, Arguments arguments) {
  if (!arguments.has("workspace")) arguments.options["workspace"] = {pickWorkspace(arguments)};
  Settings settings = loadPresetSettings(arguments);
  RunSettings& run = settings.run;
  run.workspace = arguments.value("workspace");
  const bool isUnattended = stagesAllWrites(settings);
  run.command = commandOf(preset, arguments.command, isUnattended);

  bool hasKey = false;
  for (const std::string& name : preset.credentials) {
    hasKey |= offerKey(run, findService(run, name), preset);
  }
  if (isUnattended) std::ranges::copy(preset.unattendedEnv, std::back_inserter(preset.env));
  const auto isName = [](const std::string& it) { return nameIn(it) == it; };
  for (const std::string& variable : preset.env) {
    if (isName(variable)) passIfSet(run, variable);
  }
  std::erase_if(preset.env, isName);
  keepFilesFor(preset, isUnattended, hasKey);
  preset.hasKey = hasKey;
  run.preset = std::make_shared<const Preset>(std::move(preset));
  return settings;
}

}  // namespace supervisor
