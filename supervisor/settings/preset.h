// A preset is what jailbox knows of one agent, so that `jailbox NAME` needs no further flag.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/settings/keys.h"

namespace supervisor {

struct Preset {
  /// One that the agent is given. An absolute `place` is read-only. Any other is relative to the
  /// home, and written only if it is missing. In `text`, {project} is that path as a quoted string.
  struct File {
    enum When { Always, Unattended, WithKey, WithLoginOnly };

    When when;
    std::string place;
    std::string text;
  };

  std::string name;
  std::string title;
  /// The program, and any arguments that it always gets.
  Values command;
  /// A shell command that installs it.
  std::string install;
  /// Where its installers put it, besides the PATH.
  Values search;
  /// Further parts of its installation, shared if they exist.
  Values needs;

  /// These two are relative to the home.
  Values settings;
  Values logins;
  /// For a login file that can also make the agent run something: whether these bytes cannot.
  bool (*isMereLogin)(std::string_view) = nullptr;
  /// The members of a login that tell whose it is and outlast a renewal, as globs for their paths
  /// in its JSON. `*` alone means the whole file, whatever its format.
  Values accountMembers;
  /// Where a browser returns to after a login; 0 if the user pastes a code instead.
  uint16_t loginPort = 0;
  /// For one run: it gets a key, and so needs no login.
  bool hasKey = false;

  /// The services of which it gets the key, if the host has one.
  Values credentials;
  /// Opened under `--network allowlist`.
  Values hosts;
  /// `NAME=VALUE`, or a `NAME` that is passed on if the host has it.
  Values env;

  /// These two turn off its own prompts and its sandbox.
  Values unattendedArgs;
  Values unattendedEnv;
  /// If the user gives one of these options, the user's choice stands in place of unattendedArgs.
  Values overriddenBy;
  /// Its subcommands that take unattendedArgs only after their own name, and those that take none.
  Values workingSubcommands;
  Values otherSubcommands;

  std::vector<File> files;
};

std::span<const Preset> builtInPresets();

/// Applies one key of `[presets.NAME]`. Throws std::invalid_argument, naming the cause.
void setPresetKey(Preset& preset, std::string_view key, const Values& values,
                  const RunSettings& run);

}  // namespace supervisor
