#include "supervisor/launcher/programs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace supervisor {
namespace {

namespace fs = std::filesystem;

// clang-format off
constexpr Helper kHelpers[] = {
    {"auditor", "auditor", true},
    {"boot.elf", "supervisor/run/vm/boot"},
    {"broker", "netbridge/broker"},
    {"committer", "fsworker", true},
    {"fetcher", "fsworker/fetcher"},
    {"forwarder", "netbridge/netns"},
    {"fsworker", "fsworker", true},
    {"imager", "supervisor/run/imager"},
    {"init", "supervisor/run/init"},
    {"netbridge", "netbridge", true},
    {"netns", "netbridge/netns"},
    {"pauser", "supervisor/run/pauser"},
    {"proxy", "netbridge/proxy"},
    {"relay", "netbridge/relay/program"},
    {"stager", "fsworker/stage"},
    {"stat.so", "supervisor/run/init"},
    {"git", "fsworker/git"},
    {"vm", "supervisor/run/vm/host"},
    {"vmfs", "supervisor/run/vm/host"},
    {"web", "netbridge/web"},
};
// clang-format on

}  // namespace

std::span<const Helper> allHelpers() {
  return kHelpers;
}

fs::path ownProgram() {
  return fs::read_symlink("/proc/self/exe");
}

fs::path helperProgram(std::string_view name) {
  const Helper* helper = std::ranges::find(kHelpers, name, &Helper::name);
  if (helper == std::end(kHelpers)) throw std::logic_error("a helper is missing from the table");
  const std::string file = fmt::format("jailbox-{}", name);
  const fs::path here = ownProgram().parent_path();
  const fs::path built = here / ".." / helper->builtIn;
  for (const fs::path& folder : {here, here / JAILBOX_HELPERS_FROM_BIN, built}) {
    std::error_code missing;
    if (fs::is_regular_file(folder / file, missing)) return (folder / file).lexically_normal();
  }
  throw std::runtime_error(
      fmt::format("cannot find {} near {}; install jailbox again", file, here.native()));
}

fs::path requireVirtiofsd(const policy::Distrust& distrusts) {
  if (const auto found = policy::findOnPath("virtiofsd", distrusts)) return fs::canonical(*found);
  for (const char* place : {"/usr/libexec/virtiofsd", "/usr/lib/qemu/virtiofsd"}) {
    if (access(place, X_OK) == 0 && !distrusts(place)) return fs::canonical(place);
  }
  throw std::runtime_error(
      "a VM needs virtiofsd; install it (on Debian 13 and Ubuntu: sudo apt install virtiofsd, and "
      "on Debian 12: qemu-system-common)");
}

}  // namespace supervisor
