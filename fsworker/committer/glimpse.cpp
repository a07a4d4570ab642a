#include "fsworker/committer/glimpse.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <ctime>

#include "fsworker/committer/swap.h"
#include "fsworker/paths/files.h"

namespace fsworker {
namespace {

ipc::Fd openIfFile(const Slot& slot) {
  ipc::Fd node(
      openat(slot.folder.get(), slot.name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return node && S_ISREG(statusOf(node).st_mode) ? std::move(node) : ipc::Fd();
}

// In this order: once nobody else has it open, its times show every reading.
bool wasRead(const ipc::Fd& file) {
  if (fcntl(file.get(), F_SETLEASE, F_WRLCK) != 0 && errno == EAGAIN) return true;
  const struct stat status = statusOf(file);
  return status.st_atim.tv_sec >= status.st_mtim.tv_sec;
}

}  // namespace

void markUnread(const ipc::Fd& file) {
  const timespec times[] = {{.tv_sec = time(nullptr) - 2}, {.tv_nsec = UTIME_OMIT}};
  futimens(file.get(), times);
}

Glimpse::Glimpse(const Slot& temp, Slot slot)
    : slot_(std::move(slot)), save_(openIfFile(temp)), ours_(openIfFile(slot_)) {}

std::string Glimpse::keepSaveIfSeen() const {
  if (!save_ || !ours_ || !wasRead(ours_)) return "";
  const Slot kept = keptSlot(slot_);
  const ipc::Fd copy = createFile(kept);
  append(copy, Content(save_));
  syncFile(copy);
  return kept.name;
}

}  // namespace fsworker
