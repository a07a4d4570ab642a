#include "ipc/xdg.h"

#include <pwd.h>
#include <unistd.h>

namespace ipc {
namespace {

namespace fs = std::filesystem;

fs::path homeFolder() {
  if (const char* home = getenv("HOME"); home != nullptr && *home == '/') return home;
  if (const passwd* user = getpwuid(getuid())) return user->pw_dir;
  throw std::runtime_error("cannot find your home folder; set HOME");
}

}  // namespace

std::vector<fs::path> xdgFolders(const char* variable, std::string_view belowHome) {
  const fs::path standard = (homeFolder() / belowHome / "jailbox").lexically_normal();
  const char* base = getenv(variable);
  // The XDG specification has relative paths ignored.
  if (base == nullptr || *base != '/') return {standard};
  const fs::path chosen = (fs::path(base) / "jailbox").lexically_normal();
  if (chosen == standard) return {standard};
  return {chosen, standard};
}

}  // namespace ipc
