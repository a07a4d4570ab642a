#include "fsworker/stage/beneath.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "fsworker/paths/files.h"
#include "fsworker/paths/local_source.h"

namespace fsworker {
namespace {

constexpr ptrdiff_t kMaxDepth = 128;
// With room for one more name, and for the sandbox's own folder in front.
constexpr size_t kMaxFolderLength = 3700;

constexpr int kObstacles[] = {EACCES, EPERM, ENOENT, ENOTDIR,   EISDIR,      ELOOP,
                              EEXIST, EXDEV, ENXIO,  ENOTEMPTY, EWOULDBLOCK, EBUSY};

std::string textOf(const ipc::Fd& link) {
  char text[PATH_MAX];
  return {text, static_cast<size_t>(
                    ipc::check(readlinkat(link.get(), "", text, sizeof text), "read a link"))};
}

}  // namespace

ipc::Fd findBeneath(const ipc::Fd& top, const RelativePath& path, int flags) {
  if ((flags & O_PATH) == 0) flags |= O_NONBLOCK | O_NOCTTY;
  const open_how how{.flags = static_cast<uint64_t>(flags | O_NOFOLLOW | O_CLOEXEC),
                     .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
  const std::string text(path.text());
  ipc::Fd found(static_cast<int>(syscall(SYS_openat2, top.get(), text.c_str(), &how, sizeof how)));
  if (!found && errno != ENOENT && errno != ENOTDIR && errno != ELOOP) ipc::throwErrno(text);
  return found;
}

ipc::Fd openBeneath(const ipc::Fd& top, const RelativePath& path, int flags) {
  ipc::Fd found = findBeneath(top, path, flags);
  if (!found) throw std::system_error(ENOENT, std::generic_category(), std::string(path.text()));
  return found;
}

std::optional<struct stat> statusBeneath(const ipc::Fd& top, const RelativePath& path) {
  const ipc::Fd found = findBeneath(top, path, O_PATH);
  return found ? std::optional(statusOf(found)) : std::nullopt;
}

std::optional<struct stat> statusIn(const ipc::Fd& folder, const std::string& name) {
  const auto status = statusAt(folder, name);
  if (!status && errno != ENOENT) ipc::throwErrno(name);
  return status;
}

Opened Opened::beneath(const ipc::Fd& top, const RelativePath& path) {
  ipc::Fd node = findBeneath(top, path, O_RDONLY);
  const bool isOpen = static_cast<bool>(node);
  if (!isOpen) node = openBeneath(top, path, O_PATH);
  const struct stat status = statusOf(node);
  if (S_ISLNK(status.st_mode)) return {status, Extent::holding(textOf(node))};
  if (!isOpen || !S_ISREG(status.st_mode)) {
    throw std::system_error(ENOENT, std::generic_category(), std::string(path.text()));
  }
  return {status,
          {std::make_shared<ipc::Fd>(std::move(node)), 0, static_cast<uint64_t>(status.st_size)}};
}

// The kernel grants no lease to read a file that somebody has open to write.
bool isBeingWritten(const ipc::Fd& file) {
  if (fcntl(file.get(), F_SETLEASE, F_RDLCK) < 0) return errno == EAGAIN;
  fcntl(file.get(), F_SETLEASE, F_UNLCK);
  return false;
}

std::vector<std::string> namesIn(const ipc::Fd& folder) {
  std::vector<std::string> names;
  const std::string listing = readNames(folder);
  for (size_t at = 0; at < listing.size(); at += names.back().size() + 2) {
    names.emplace_back(listing.c_str() + at + 1);
  }
  std::ranges::sort(names);
  return names;
}

ipc::Fd makeBeneath(const ipc::Fd& top, const RelativePath& folder) {
  if (ipc::Fd found = findBeneath(top, folder, O_PATH | O_DIRECTORY)) return found;
  const ipc::Fd parent = makeBeneath(top, folder.parent());
  if (mkdirat(parent.get(), nameOf(folder).c_str(), 0755) < 0 && errno != EEXIST) {
    ipc::throwErrno(folder.text());
  }
  return openAt(parent, nameOf(folder), O_PATH | O_DIRECTORY);
}

// By its descriptor, so that a link which has taken its place leads nowhere.
void openUp(const ipc::Fd& folder) {
  if ((statusOf(folder).st_mode & S_IRWXU) == S_IRWXU) return;
  ipc::check(chmod(("/proc/self/fd/" + std::to_string(folder.get())).c_str(), S_IRWXU), "chmod");
}

void removeIn(const ipc::Fd& folder, const std::string& name) {
  if (unlinkat(folder.get(), name.c_str(), 0) == 0 || errno == ENOENT) return;
  if (errno != EISDIR) ipc::throwErrno(name);
  const ipc::Fd inner = openFolder(folder, name);
  for (const std::string& each : namesIn(inner)) removeIn(inner, each);
  ipc::check(unlinkat(folder.get(), name.c_str(), AT_REMOVEDIR), name);
}

bool isObstacle(const std::system_error& error) {
  return std::ranges::count(kObstacles, error.code().value()) > 0;
}

bool isWithinReach(const RelativePath& folder) {
  return folder.text().size() <= kMaxFolderLength &&
         std::ranges::count(folder.text(), '/') < kMaxDepth;
}

}  // namespace fsworker
