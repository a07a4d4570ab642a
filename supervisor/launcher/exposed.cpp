#include "supervisor/launcher/exposed.h"

#include <fmt/core.h>

#include "ipc/xdg.h"
#include "supervisor/launcher/bounds.h"

namespace supervisor::launcher {

std::string adviceOnExposed(const std::filesystem::path& path) {
  std::error_code none;
  for (const std::filesystem::path& state : ipc::xdgFolders("XDG_STATE_HOME", ".local/state")) {
    for (const auto& link : std::filesystem::directory_iterator(state / kExposedFolder, none)) {
      const Words share = {read_symlink(link, none)};
      if (!liesIn(realPathOf(path), share) && !liesIn(realPathOf(path.parent_path()), share)) {
        continue;
      }
      return fmt::format(
          "jailbox takes no program from {}, since a run could write there; once you have checked "
          "it, remove the link {}",
          share.front(), link.path().native());
    }
  }
  return "";
}

}  // namespace supervisor::launcher
