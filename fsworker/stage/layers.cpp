#include "fsworker/stage/layers.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "fsworker/paths/files.h"

namespace fsworker {

bool isWhiteout(const struct stat& status) {
  return S_ISCHR(status.st_mode) && status.st_rdev == 0;
}

bool isOpaque(const ipc::Fd& folder) {
  char value = 0;
  return fgetxattr(folder.get(), "user.overlay.opaque", &value, 1) == 1 && value == 'y';
}

Layers Layers::open(const std::string& stage) {
  const ipc::Fd top(ipc::check(::open(stage.c_str(), O_PATH | O_CLOEXEC), "cannot open the stage"));
  Layers layers;
  layers.data_ = openFolder(top, "data");
  layers.upper_ = openAt(layers.data_, "upper", O_PATH | O_DIRECTORY);
  layers.lower_ = openAt(top, "lower", O_PATH | O_DIRECTORY);
  constexpr const char* kBoot = "/proc/sys/kernel/random/boot_id";
  const ipc::Fd boot(ipc::check(::open(kBoot, O_RDONLY | O_CLOEXEC), kBoot));
  layers.boot_ = ipc::readAll(boot.get(), 64, kBoot);
  return layers;
}

void Layers::writeThrough(ipc::Fd data) {
  mount_ = data ? openAt(data, "tree", O_PATH | O_DIRECTORY) : ipc::Fd();
  mountedData_ = std::move(data);
}

const ipc::Fd& Layers::layerOf(const RelativePath& path) const {
  return statusBeneath(upper_, path) || !showsLower(path) ? upper_ : lower_;
}

std::optional<struct stat> Layers::statusOf(const RelativePath& path) const {
  const auto status = statusBeneath(layerOf(path), path);
  return status && isWhiteout(*status) ? std::nullopt : status;
}

Opened Layers::contentOf(const RelativePath& path) const {
  return Opened::beneath(layerOf(path), path);
}

bool Layers::showsLower(const RelativePath& path) const {
  ipc::Fd folder = openAt(upper_, ".", O_PATH);
  for (const std::string_view name : path.components()) {
    const auto status = statusIn(folder, std::string(name));
    if (!status) return true;
    if (!S_ISDIR(status->st_mode)) return false;
    folder = openFolder(folder, std::string(name));
    if (isOpaque(folder)) return false;
  }
  return true;
}

}  // namespace fsworker
