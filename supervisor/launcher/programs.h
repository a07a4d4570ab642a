#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "policy/confine/bwrap.h"

namespace supervisor {

struct Helper {
  /// As in `jailbox-NAME`.
  std::string_view name;
  /// Its folder in the build tree.
  std::string_view builtIn;
  /// Whether every served session needs it.
  bool isEssential = false;
};

std::span<const Helper> allHelpers();

/// Finds `jailbox-NAME` from where this program is, in the build tree or installed; never by PATH.
std::filesystem::path helperProgram(std::string_view name);

std::filesystem::path ownProgram();

/// Throws, saying what to install, if there is none.
std::filesystem::path requireVirtiofsd(const policy::Distrust& distrusts);

}  // namespace supervisor
