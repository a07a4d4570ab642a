// bwrap > runsc > helper or guest

#include <elf.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "supervisor/launcher/bundle.h"
#include "supervisor/launcher/programs.h"

namespace supervisor::launcher {
namespace {

namespace fs = std::filesystem;

Words wrapHelper(Draft& draft, const Words& command) {
  addBundle(draft, command);
  return {"--root", "/tmp/state", "--network=none", "run", "--bundle", kBundleFolder, "worker"};
}

Words wrapGuest(Draft& draft, Words command) {
  // gVisor covers /dev with its own, so the command cannot reach the runtime's control socket
  // there.
  const std::string folder = "/dev/runsc";
  if (!draft.order.hasImage) {
    command.insert(command.end(), {std::to_string(getuid()), std::to_string(getgid())});
  }
  draft.mountProgram(helperProgram("stat.so"));
  // An image's is covered already, and bwrap cannot mount on such a cover.
  const std::string preload = "/etc/ld.so.preload";
  std::erase_if(draft.order.mounts, [&](const Mount& it) { return it.place == preload; });
  draft.order.mounts.insert(draft.order.mounts.end(),
                            {{Mount::Text, preload, draft.programFolder + "/jailbox-stat.so\n"},
                             {Mount::Text, folder + "/config.json", describeBundle(draft, command)},
                             {Mount::Folder, "/sys"}});
  return {"--root", folder + "/state", "--network=host", "--file-access=shared", "--overlay2=none",
          // It is all or none: gVisor has no Landlock, and could not mount under the host's.
          draft.order.usesHostSockets ? "--host-uds=all" : "--host-uds=none", "run", "--bundle",
          folder, "guest"};
}

// It starts in the guest's root, outside gVisor. A loader or a shell there would be the image's.
void requireStatic(const fs::path& program) {
  std::ifstream file(program, std::ios::binary);
  Elf64_Ehdr header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  bool isStatic = file && std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (unsigned i = 0; isStatic && i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    isStatic =
        file.read(reinterpret_cast<char*>(&segment), sizeof segment) && segment.p_type != PT_INTERP;
  }
  if (isStatic) return;
  throw std::runtime_error(program.native() +
                           " is not linked statically, so it cannot run an image; use the "
                           "distribution's gVisor, or another --runtime");
}

// Newer releases keep parts of themselves in a folder beside runsc, or beside what that links to.
void mountSidecars(Draft& draft, const fs::path& runsc) {
  for (const fs::path& beside : {runsc, fs::canonical(runsc)}) {
    const fs::path folder = beside.parent_path() / "gvisor-bin";
    if (!fs::is_directory(folder)) continue;
    for (const fs::path& program : fs::directory_iterator(folder)) {
      if (draft.bounds.distrust(draft.order)(program)) {
        throw std::runtime_error(program.native() + " lies where an agent may have put it");
      }
      if (draft.order.hasImage) requireStatic(program);
      draft.mountProgram(program, "gvisor-bin");
    }
    return;
  }
}

}  // namespace

void wrapInGvisor(Draft& draft) {
  const fs::path runsc = draft.bounds.requireProgram("runsc", draft.order);
  if (draft.order.hasImage) requireStatic(runsc);
  draft.command =
      draft.role.isGuest() ? wrapGuest(draft, draft.command) : wrapHelper(draft, draft.command);
  draft.command.insert(draft.command.begin(), {"runsc", "--rootless=true", "--ignore-cgroups"});
  draft.mountProgram(runsc);
  mountSidecars(draft, runsc);
}

}  // namespace supervisor::launcher
