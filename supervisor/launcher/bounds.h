#pragma once

// The launcher opens no file of an agent's, and follows no link itself. It asks the kernel where a
// path leads, and compares the answer with the places that the user has named.

#include <filesystem>
#include <optional>

#include "supervisor/launcher/requests.h"

namespace supervisor::launcher {

/// Where a descriptor or a path leads. Empty if nowhere.
std::string realPathOf(int descriptor);
std::string realPathOf(const std::string& path);

/// Whether `path` is one of `places`, or lies below one, by spelling.
bool liesIn(std::string_view path, const Words& places);

/// Throws unless it holds. Only a fault in jailbox, or an attack on it, gets that far.
void requireAllowed(bool holds, std::string_view what);

/// What every request is held to.
struct Bounds {
  /// Puts the real path of each of its places in place of the given one.
  void adopt(Charter given);

  /// It takes no program from where an agent, or the rest of jailbox, may have put one.
  policy::Distrust distrust(const Order& order) const;
  std::optional<std::filesystem::path> findProgram(std::string_view name, const Order& order) const;
  /// Throws, saying which package to install, if there is none.
  std::filesystem::path requireProgram(std::string_view name, const Order& order) const;

  /// Our environment, without such folders on its PATH.
  Words environment(const Order& order) const;

  /// The folders that the rest of jailbox can write by itself.
  Words own;
  Charter charter;
};

}  // namespace supervisor::launcher
