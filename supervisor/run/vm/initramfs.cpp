#include "supervisor/run/vm/initramfs.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <set>

#include "ipc/digest.h"
#include "supervisor/launcher/programs.h"
#include "supervisor/record/files.h"
#include "supervisor/record/state_folder.h"
#include "supervisor/run/vm/boot/modules.h"

namespace supervisor {
namespace {

// The guest loads all others from the host's folder, when it needs them.
constexpr const char* kFirstDrivers[] = {"virtio_mmio", "virtio_console", "virtiofs", "virtio_net"};
constexpr size_t kMaxInitramfsPart = size_t{64} << 20;

/// In the "newc" format of cpio(5).
class Initramfs {
 public:
  void add(std::string_view name, mode_t mode, std::string_view bytes = {}) {
    // The inode, owner, group, links and time, around the mode; then the size, and four devices.
    bytes_ += fmt::format("070701{0:08x}{1:08x}{0:016x}{2:08x}{0:08x}{3:08x}{0:032x}{4:08x}{0:08x}",
                          0, mode, 1, bytes.size(), name.size() + 1);
    appendPadded(std::string(name) + '\0');
    appendPadded(bytes);
  }

  std::string finish() && {
    add("TRAILER!!!", 0);
    return std::move(bytes_);
  }

 private:
  void appendPadded(std::string_view bytes) {
    bytes_ += bytes;
    bytes_.resize((bytes_.size() + 3) / 4 * 4);
  }

  std::string bytes_;
};

// The guest can read all parts, and a kernel's tree may lie where an agent has left a link.
std::string readPart(const Path& file, const Path& folder = "/") {
  const Path real = follow(file).end;
  if (!isWithin(real, folder)) {
    throw std::runtime_error(fmt::format("{} leads out of its kernel's folder", file.native()));
  }
  if (auto bytes = readPlainFile(real, kMaxInitramfsPart)) return std::move(*bytes);
  throw std::runtime_error(fmt::format("cannot read {}, which a VM needs", file.native()));
}

std::vector<Path> firstDriversOf(const Kernel& kernel) {
  if (kernel.modules.empty()) return {};
  const std::string dependencies = readPart(kernel.modules / "modules.dep");
  std::vector<Path> files;
  std::set<std::string> taken;
  for (const char* driver : kFirstDrivers) {
    for (const std::string& file : vm::filesOfModule(dependencies, driver)) {
      if (taken.insert(file).second) files.push_back(kernel.modules / file);
    }
  }
  return files;
}

std::string makeInitramfs(const Path& boot, const Kernel& kernel) {
  Initramfs archive;
  // It is also the guest's sudo.
  archive.add("init", S_IFREG | S_ISUID | 0755, readPart(boot));
  archive.add("root", S_IFDIR | 0755);
  std::string names;
  for (const Path& file : firstDriversOf(kernel)) {
    archive.add(file.filename().native(), S_IFREG | 0644, readPart(file, kernel.modules));
    names += file.filename().native() + '\0';
  }
  archive.add("modules", S_IFREG | 0644, names);
  return std::move(archive).finish();
}

// It changes whenever the file is written or replaced.
std::string stampOf(const Path& file) {
  struct stat status {};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {}.{}\n", file.native(), status.st_ino, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

}  // namespace

Path vmCacheFolder() {
  return versionedFolder("vm/cache");
}

Path initramfsFor(const Kernel& kernel) {
  const Path boot = helperProgram("boot.elf");
  const std::string stamps =
      stampOf(boot) + stampOf(kernel.image) + stampOf(kernel.modules / "modules.dep");
  Path file = vmCacheFolder() / ("initramfs-" + ipc::sha256Hex(stamps).substr(0, 24));
  // Its time tells `prune` that it is still in use.
  if (utimensat(AT_FDCWD, file.c_str(), nullptr, 0) == 0) return file;
  replaceFile(openIn(AT_FDCWD, file.parent_path().native(), O_PATH).get(), file.filename().native(),
              bytesOf(makeInitramfs(boot, kernel)));
  return file;
}

}  // namespace supervisor
