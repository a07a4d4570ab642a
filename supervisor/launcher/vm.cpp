// bwrap > jailbox-vmfs > virtiofsd, which serves the sandbox's files to a VM in another bwrap

#include <fmt/core.h>
#include <unistd.h>

#include "supervisor/launcher/enclose.h"
#include "supervisor/launcher/programs.h"

namespace supervisor::launcher {
namespace {

namespace fs = std::filesystem;

// It needs no capability to serve its own user's files.
constexpr const char* kNeedlessCapabilities =
    "-chown:-dac_override:-fowner:-fsetid:-setgid:-setuid:-mknod:-setfcap";

// QEMU had one of its own, in C, up to version 7.2. Each changes its root, so that ".." leads
// nowhere, and each is given its socket as descriptor 3. jailbox-vmfs completes the last word.
Words virtiofsdCommand(const fs::path& program) {
  if (program.parent_path().filename() == "qemu") {
    return {
        "virtiofsd", "--fd=3", "--rlimit-nofile=0", "-o",
        fmt::format("source={},sandbox=chroot,announce_submounts,log_level=err,modcaps={},cache=",
                    kVmRoot, kNeedlessCapabilities)};
  }
  return {"virtiofsd",
          "--fd=3",
          "--rlimit-nofile=0",
          fmt::format("--shared-dir={}", kVmRoot),
          "--sandbox=chroot",
          "--announce-submounts",
          "--log-level=error",
          "--inode-file-handles=never",
          fmt::format("--modcaps={}", kNeedlessCapabilities),
          "--cache="};
}

// The guest has devices and a kernel of its own, and needs only the places to mount them.
void makeRoomForKernel(std::vector<Mount>& mounts) {
  std::erase_if(mounts, [](const Mount& it) { return it.place.starts_with("/sys/"); });
  for (Mount& mount : mounts) {
    if (mount.kind == Mount::Devices) mount.kind = Mount::Memory;
  }
  for (const char* place : {"/dev/shm", "/proc", "/sys"}) mounts.push_back({Mount::Folder, place});
}

}  // namespace

void wrapInVm(Draft& draft) {
  std::string command = draft.programFolder + '/';
  for (const std::string& word : draft.command) command.append(word).push_back('\0');
  std::vector<Mount> files = std::exchange(draft.order.mounts, {});
  makeRoomForKernel(files);
  files.push_back({Mount::Text, kVmCommandFile, command});
  for (Mount& mount : files) mount.place = kVmRoot + (mount.place == "/" ? "" : mount.place);

  // Ours come first, so that no link among the guest's files has a say in where they go.
  const fs::path virtiofsd = requireVirtiofsd(draft.bounds.distrust(draft.order));
  draft.order.mounts = policy::libraryMounts();
  draft.programFolder = "/bin";
  draft.mountProgram(helperProgram("vmfs"));
  draft.order.mounts.push_back({Mount::ReadOnly, "/bin/virtiofsd", virtiofsd});
  draft.order.mounts.insert(draft.order.mounts.end(), files.begin(), files.end());

  draft.order.runtime = Runtime::Bwrap;
  draft.mapsToRoot = std::exchange(draft.order.hasImage, false);
  // With the second, virtiofsd gives up both for good.
  draft.capabilities = {"CAP_SYS_CHROOT", "CAP_SETPCAP"};
  draft.command = virtiofsdCommand(virtiofsd);
  draft.command.insert(draft.command.begin(), "jailbox-vmfs");
}

}  // namespace supervisor::launcher
