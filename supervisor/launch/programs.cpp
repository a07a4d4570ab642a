#include "supervisor/launch/programs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <sstream>

namespace supervisor {

namespace fs = std::filesystem;

fs::path ownProgram() {
  return fs::read_symlink("/proc/self/exe");
}

fs::path helperProgram(std::string_view name) {
  const std::string file = fmt::format("jailbox-{}", name);
  const fs::path here = ownProgram().parent_path();
  for (const fs::path& folder : {here, here / JAILBOX_HELPERS_FROM_BIN, here / ".." / name}) {
    std::error_code missing;
    if (fs::is_regular_file(folder / file, missing)) return (folder / file).lexically_normal();
  }
  throw std::runtime_error(
      fmt::format("cannot find {} near {}; install jailbox again", file, here.native()));
}

std::optional<std::filesystem::path> hostProgram(std::string_view name, const Project& project) {
  const char* variable = getenv("PATH");
  std::istringstream path(variable == nullptr ? "/usr/local/bin:/usr/bin:/bin" : variable);
  for (std::string folder; std::getline(path, folder, ':');) {
    const std::filesystem::path program = std::filesystem::path(folder) / name;
    if (program.is_absolute() && access(program.c_str(), X_OK) == 0 && !project.contains(program)) {
      return program;
    }
  }
  return std::nullopt;
}

}  // namespace supervisor
