#include "fsworker/committer/swap.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "fsworker/paths/files.h"
#include "fsworker/paths/refusals.h"
#include "policy/text.h"

namespace fsworker {
namespace {

using ipc::NodeType;

// These refuse a lease whenever the server has granted them none.
bool isOnNetwork(const ipc::Fd& file) {
  struct statfs system {};
  ipc::check(fstatfs(file.get(), &system), "statfs");
  const auto type = static_cast<uint32_t>(system.f_type);
  return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC;
}

// In this order: once no writer is left, the bytes show all that any has written.
bool holdsFile(const Slot& slot, const Version& version) {
  const File file(slot.folder, slot.name, slot.name);
  fcntl(file.fd().get(), F_SETFL, O_NOATIME);  // See Glimpse.
  const mode_t mode = file.status().st_mode & ALLPERMS;
  return !isOpenForWriting(file.fd()) && mode == version.mode.value_or(mode) &&
         Content(file.fd()).equals(version.content);
}

Slot asideOf(const Slot& temp) {
  return temp.beside(temp.name + ".out");
}

bool tryRename(const Slot& from, const Slot& to) try {
  renameToFreeName(from, to, typeAt(from.folder, from.name));
  return true;
} catch (const std::system_error& error) {
  if (error.code().value() != EEXIST) throw;
  return false;
}

// What was put aside goes where the exchange meant it to, or else back.
std::string placeAside(const Slot& temp, const Slot& slot) {
  const Slot aside = asideOf(temp);
  if (!statusAt(aside.folder, aside.name) || tryRename(aside, temp) || tryRename(aside, slot))
    return "";
  return keepBeside(aside, slot);
}

}  // namespace

// The kernel grants a lease for reading only while nobody can write.
bool isOpenForWriting(const ipc::Fd& file) {
  if (fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN && !isOnNetwork(file);
  fcntl(file.get(), F_SETLEASE, F_UNLCK);
  return false;
}

bool holds(const Slot& slot, const Version& version) {
  const std::optional<struct stat> found = statusAt(slot.folder, slot.name);
  if (!found || version.type == NodeType::ABSENT) return !found && version.type == NodeType::ABSENT;
  bool same = typeOf(found->st_mode) == version.type;
  if (!same || version.type == NodeType::FOLDER) return same;
  return succeeds([&] {
           same = version.type == NodeType::FILE
                      ? holdsFile(slot, version)
                      : version.content.equals(
                            Content(readLink(openAt(slot.folder, slot.name, O_PATH))));
         }) &&
         same;
}

void exchange(const Slot& temp, const Slot& slot) {
  const int outcome = renameat2(temp.folder.get(), temp.name.c_str(), slot.folder.get(),
                                slot.name.c_str(), RENAME_EXCHANGE);
  if (outcome == 0) return;
  if (errno != EINVAL) ipc::throwErrno("rename");
  exchangeInSteps(temp, slot);
}

void exchangeInSteps(const Slot& temp, const Slot& slot) {
  renameToFreeName(slot, asideOf(temp), NodeType::FILE);
  try {
    renameToFreeName(temp, slot, NodeType::FILE);
  } catch (const std::system_error&) {
    const std::string kept = placeAside(temp, slot);
    if (kept.empty()) throw;
    policy::Refusal stale = changedMeanwhile(slot.name);
    stale.detail = "it was saved meanwhile; what it held before is kept as " + kept;
    throw policy::Refused(stale);
  }
  placeAside(temp, slot);
}

std::string settleExchange(const Slot& temp, const Slot& slot) {
  // Two files cannot have three names, unless one is a claim.
  const Slot names[] = {asideOf(temp), slot, temp};
  if (std::ranges::all_of(
          names, [](const Slot& it) { return statusAt(it.folder, it.name).has_value(); })) {
    std::ignore = std::ranges::any_of(names, removeClaim);
  }
  return placeAside(temp, slot);
}

Slot keptSlot(const Slot& slot) {
  return slot.beside(fmt::format("{}.kept-{:08x}", policy::clipUtf8(slot.name, 200), arc4random()));
}

std::string keepBeside(const Slot& temp, const Slot& slot) {
  const Slot kept = keptSlot(slot);
  renameToFreeName(temp, kept, typeAt(temp.folder, temp.name));
  return kept.name;
}

Rescue rescue(const Slot& temp, const Slot& slot, Version ours) {
  ours.mode.reset();
  // A later save has the name by now, and keeps it.
  if (!holds(slot, ours)) return {false, keepBeside(temp, slot)};
  if (ours.type == NodeType::ABSENT) {
    return tryRename(temp, slot) ? Rescue{true} : Rescue{false, keepBeside(temp, slot)};
  }
  exchange(temp, slot);
  if (!holds(temp, ours)) return {true, keepBeside(temp, slot)};
  removeNode(temp, ours.type);
  return {true};
}

}  // namespace fsworker
