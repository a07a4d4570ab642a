#include "supervisor/run/vm/disk.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>

#include "policy/units.h"
#include "supervisor/helpers/process.h"
#include "supervisor/record/files.h"
#include "supervisor/record/spares.h"
#include "supervisor/record/state_folder.h"
#include "supervisor/run/view/home.h"

namespace supervisor {
namespace {

constexpr const char* kMakeFileSystem = "/sbin/mke2fs";

void formatDisk(int file, uint64_t size) {
  ipc::check(ftruncate(file, static_cast<off_t>(size)), "cannot make the VM's disk");
  Process maker({"disk", {}, {Process::kNothing, Process::kNothing, STDERR_FILENO, file}});
  if (maker.awaitExit(std::chrono::minutes(5)) == 0) return;
  throw std::system_error(EIO, std::generic_category(), "mke2fs could not format the VM's disk");
}

}  // namespace

Disk::Disk(const Project& project, const RunSettings& settings)
    : folder_(versionedFolder(Path("vm/disks") / keyOfWorkspace(project, settings))),
      lock_(lockEntry(folder_, LOCK_EX | LOCK_NB)) {
  if (!lock_) {
    throw std::runtime_error(
        "another run has this workspace's Docker engine; end that, or join it with jailbox exec");
  }
  const std::optional<struct stat> status = statusOf(file());
  if (!status) {
    if (access(kMakeFileSystem, X_OK) != 0) {
      throw std::runtime_error(
          "--docker needs mke2fs (on Debian and Ubuntu: sudo apt install e2fsprogs)");
    }
    replaceFile(lock_.get(), file().filename().native(),
                [&](int made) { formatDisk(made, settings.maxDisk); });
  } else if (static_cast<uint64_t>(status->st_size) > settings.maxDisk) {
    throw std::runtime_error(fmt::format(
        "this workspace's disk has {}, and cannot shrink to {}; raise --max-disk, or remove {}",
        policy::formatSize(status->st_size), policy::formatSize(settings.maxDisk),
        folder_.native()));
  } else {
    // The guest fits its file system to that.
    ipc::check(truncate(file().c_str(), static_cast<off_t>(settings.maxDisk)), file().native());
  }
}

}  // namespace supervisor
