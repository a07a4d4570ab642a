#include "supervisor/launcher/bounds.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "ipc/fd.h"
#include "supervisor/launcher/exposed.h"

namespace supervisor::launcher {

std::string realPathOf(int descriptor) {
  std::error_code none;
  return std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor), none);
}

std::string realPathOf(const std::string& path) {
  const ipc::Fd found(open(path.c_str(), O_PATH | O_CLOEXEC));
  return found ? realPathOf(found.get()) : "";
}

bool liesIn(std::string_view path, const Words& places) {
  return std::ranges::any_of(places, [&](std::string_view place) {
    if (place.empty() || !path.starts_with(place)) return false;
    return path.size() == place.size() || place.ends_with('/') || path[place.size()] == '/';
  });
}

void requireAllowed(bool holds, std::string_view what) {
  if (!holds) throw std::runtime_error(fmt::format("the launcher refuses {}", what));
}

void Bounds::adopt(Charter given) {
  charter = std::move(given);
  for (Words* places : {&charter.projects, &charter.landing, &charter.writable, &charter.shown}) {
    for (std::string& place : *places) place = realPathOf(place);
  }
}

policy::Distrust Bounds::distrust(const Order& order) const {
  Words exposed = order.exposed;
  for (const Words* more : {&own, &charter.projects, &charter.landing, &charter.writable}) {
    exposed.insert(exposed.end(), more->begin(), more->end());
  }
  for (const std::filesystem::path state : own) {
    std::error_code none;
    for (const auto& link : std::filesystem::directory_iterator(state / kExposedFolder, none)) {
      exposed.push_back(read_symlink(link, none));
    }
  }
  // A link in such a folder may lead out of it, so each folder on the way counts.
  return [exposed](std::filesystem::path path) {
    if (liesIn(path.native(), exposed)) return true;
    for (; path.has_relative_path(); path = path.parent_path()) {
      if (liesIn(realPathOf(path), exposed)) return true;
    }
    return false;
  };
}

std::optional<std::filesystem::path> Bounds::findProgram(std::string_view name,
                                                         const Order& order) const {
  return policy::findOnPath(name, distrust(order));
}

std::filesystem::path Bounds::requireProgram(std::string_view name, const Order& order) const {
  if (const auto program = findProgram(name, order)) return *program;
  const std::string advice = adviceOnExposed(policy::findOnPath(name, {}).value_or(""));
  if (!advice.empty()) throw std::runtime_error(fmt::format("cannot run {}: {}", name, advice));
  throw std::runtime_error(
      fmt::format("{0} is not on the PATH (on Debian and Ubuntu: sudo apt install {0})", name));
}

Words Bounds::environment(const Order& order) const {
  const policy::Distrust distrusts = distrust(order);
  std::string path;
  for (const std::filesystem::path& folder : policy::searchPath()) {
    if (!distrusts(folder)) path += (path.empty() ? "" : ":") + folder.native();
  }
  Words variables = {"PATH=" + path};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("PATH=")) variables.emplace_back(*variable);
  }
  return variables;
}

}  // namespace supervisor::launcher
