#include "supervisor/run/view/layout.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <sstream>

#include "supervisor/helpers/launcher.h"
#include "supervisor/record/files.h"
#include "supervisor/record/trees.h"
#include "supervisor/run/interior.h"
#include "supervisor/settings/diagnostics.h"

namespace supervisor {
namespace {

constexpr const char* kPinFolder = "/run/.pins";

std::pair<dev_t, ino_t> identityOf(const ipc::Fd& file, const Path& place) {
  struct stat status {};
  if (!file || fstat(file.get(), &status) < 0) ipc::throwErrno("cannot mount " + place.native());
  return {status.st_dev, status.st_ino};
}

// Sees to it that `name` is a folder, a file, or a link with this text. Returns whether that
// had to be made.
bool ensureEntry(int folder, const Path& shown, mode_t type, const Path& text = {}) {
  const std::string name = shown.filename();
  if (const auto status = statusOf(name, folder)) {
    // An earlier run may have closed it.
    if (S_ISDIR(status->st_mode) && (status->st_mode & S_IXUSR) == 0) {
      ipc::check(fchmodat(folder, name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW),
                 "cannot open " + shown.native());
    }
    const mode_t found = status->st_mode & S_IFMT;
    if (found == type && (type != S_IFLNK || linkText(folder, name) == text)) return false;
    if (found == S_IFLNK && type == S_IFLNK) {
      // One that an earlier run repeated from the host, where it has changed since.
      unlinkat(folder, name.c_str(), 0);
    } else {
      showWarning(fmt::format("inside the sandbox, {} was in the way of a share, and is now {}",
                              shown.native(), setAside(folder, name)));
    }
  }
  const int made = type == S_IFDIR ? mkdirat(folder, name.c_str(), S_IRWXU)
                   : type == S_IFLNK
                       ? symlinkat(text.c_str(), folder, name.c_str())
                       : mknodat(folder, name.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
  if (made < 0 && errno != EEXIST) ipc::throwErrno("cannot make room for " + shown.native());
  return made == 0;
}

mode_t typeOfMountPoint(const policy::Mount& mount) {
  using enum policy::Mount::Kind;
  if (mount.kind == Memory || mount.kind == Blank || mount.kind == Devices ||
      mount.kind == Folder) {
    return S_IFDIR;
  }
  return mount.kind != Text && hasType(follow(mount.source).end, S_IFDIR) ? S_IFDIR : S_IFREG;
}

bool isUsers(const Layout::Mount& mount) {
  return mount.kind == Layout::Mount::Host || mount.kind == Layout::Mount::Staged;
}

// As in proc_pid_mountinfo(5).
std::string escapedAsMountPoint(const Path& place) {
  std::string text;
  for (const char c : place.native()) {
    const bool special = c == ' ' || c == '\t' || c == '\n' || c == '\\';
    text += special ? fmt::format("\\{:03o}", static_cast<int>(c)) : std::string(1, c);
  }
  return text;
}

std::set<std::string> mountPointsIn(const ipc::Fd& table) {
  std::istringstream lines(ipc::readAll(table.get(), SIZE_MAX, "cannot list the sandbox's mounts"));
  std::set<std::string> points;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string field;
    for (int i = 0; i < 5; ++i) std::getline(fields, field, ' ');
    points.insert(field);
  }
  return points;
}

}  // namespace

void Layout::mount(const Path& place, Mount mount) {
  if (mount.kind == Mount::Host) mount.source = place;
  if (mount.lookout.empty()) mount.lookout = mount.source;
  mounts_.insert_or_assign(place, std::move(mount));
}

void Layout::link(const std::vector<Trail::Link>& links) {
  for (const Trail::Link& link : links) links_.emplace(link.place, link.text);
}

const Layout::Entry* Layout::around(Path path) const {
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (const auto found = mounts_.find(path); found != mounts_.end()) return &*found;
  }
  const auto root = mounts_.find("/");
  return root == mounts_.end() ? nullptr : &*root;
}

bool Layout::shows(const Path& path) const {
  const Entry* entry = around(path);
  return links_.contains(path) || (entry != nullptr && isUsers(entry->second));
}

bool Layout::isReserved(const Path& place) {
  static const Path kOwn[] = {"/dev", "/etc", "/proc", kGuestFolder};
  return std::ranges::any_of(
      kOwn, [&](const Path& own) { return isWithin(own, place) || isWithin(place, own); });
}

bool Layout::takesLink(const Path& place) const {
  return !isReserved(place) && !shows(place) && !mounts_.contains(place) && !holdsMounts(place);
}

bool Layout::isVacant(const Path& place) const {
  if (isReserved(place)) return false;
  const Entry* entry = around(place);
  return entry == nullptr || (entry->second.kind == Mount::Memory && entry->first != place);
}

bool Layout::restrictsShare(const Entry& entry) const {
  const auto& [place, mount] = entry;
  if (mount.writable || !shows(place.parent_path())) return false;
  return mount.kind == Mount::Kept || writes(place.parent_path());
}

bool Layout::holdsMounts(const Path& folder) const {
  const auto holds = [&](const auto& places) {
    const auto next = places.upper_bound(folder);
    return next != places.end() && isWithin(next->first, folder);
  };
  return holds(mounts_) || holds(links_);
}

Path Layout::sourceOf(const Path& place) const {
  const Entry* entry = around(place);
  if (entry == nullptr || entry->second.kind == Mount::Memory) return {};
  const Path& source = entry->second.lookout;
  return place == entry->first ? source : source / place.lexically_relative(entry->first);
}

Path Layout::resolve(const Path& path) const {
  const auto read = [&](const Path& place) -> std::optional<std::string> {
    if (const auto link = links_.find(place); link != links_.end()) return link->second;
    return shows(place) ? linkText(AT_FDCWD, sourceOf(place)) : "";
  };
  return follow(path, read).end;
}

std::optional<Path> Layout::find(const Path& path) const {
  const Trail trail = follow(path, [&](const Path& place) -> std::optional<std::string> {
    if (const auto link = links_.find(place); link != links_.end()) return link->second;
    return holdsMounts(place) ? "" : readLinkOnHost(sourceOf(place));
  });
  return trail.exists ? std::optional(sourceOf(trail.end)) : std::nullopt;
}

bool Layout::writes(const Path& path) const {
  const Entry* entry = around(path);
  return entry != nullptr && isUsers(entry->second) && entry->second.writable;
}

std::vector<std::string> Layout::writable() const {
  std::vector<std::string> places;
  for (const auto& [place, mount] : mounts_) {
    if (mount.writable) places.push_back(place);
  }
  return places;
}

size_t Layout::size() const {
  size_t count = mounts_.size();
  for (const Entry& entry : mounts_) count += pinsIn(entry).size();
  return count;
}

std::set<Path> Layout::pinsIn(const Entry& share) const {
  std::set<Path> pins;
  if (share.second.kind != Mount::Host || !share.second.writable) return pins;
  const auto pinUpFrom = [&](Path folder) {
    if (around(folder) != &share) return;
    for (; folder != share.first; folder = folder.parent_path()) pins.insert(folder);
  };
  for (const auto& [place, mount] : mounts_) pinUpFrom(place.parent_path());
  return pins;
}

// bwrap would make the mount point itself, but follow links as it did, with the host's files still
// in its reach. And an earlier run may have left any link in the home, a stage or an image.
void Layout::clearWay(const Entry* outer, const Path& place, mode_t type, const Path& text) const {
  if (outer == nullptr || outer->second.kind == Mount::Host || outer->second.kind == Mount::Memory)
    return;
  ipc::Fd folder = openIn(AT_FDCWD, outer->second.lookout.native(), O_PATH | O_DIRECTORY);
  const auto note = [&](const Path& made) {
    for (const MountPoints* points : points_) {
      points->note(outer->second.lookout / made.lexically_relative(outer->first));
    }
  };
  Path reached = outer->first;
  for (const Path& name : place.lexically_relative(outer->first).parent_path()) {
    if (ensureEntry(folder.get(), reached /= name, S_IFDIR)) note(reached);
    folder = openIn(folder.get(), name.native(), O_PATH | O_DIRECTORY);
  }
  if (ensureEntry(folder.get(), place, type, text)) note(place);
}

// A folder cannot be renamed while anything in the namespace is mounted on it, seen or not. So the
// pins go on a second mount of the share, which is then buried. In plain sight they would make
// rename() fail between one folder and the next.
void Layout::furnishPins(Sandbox& sandbox) const {
  size_t count = 0;
  for (const Entry& entry : mounts_) {
    const std::set<Path> pins = pinsIn(entry);
    if (pins.empty()) continue;
    const Path twin = kPinFolder / Path(std::to_string(++count));
    sandbox.mounts.push_back({policy::Mount::ReadOnly, twin, entry.first});
    std::for_each(pins.rbegin(), pins.rend(), [&](const Path& folder) {
      sandbox.mounts.push_back(
          {policy::Mount::Memory, twin / folder.lexically_relative(entry.first)});
    });
  }
  if (count > 0) sandbox.mounts.push_back({policy::Mount::Memory, kPinFolder, "", 0555});
}

void Layout::furnish(Sandbox& sandbox) {
  report_ = ipc::makeMemoryFile("");
  sandbox.report = report_.get();
  if (sandbox.runtime == Runtime::Vm) top_ = kVmRoot;
  furnishPins(sandbox);
  for (auto& [place, mount] : mounts_) {
    if (place == "/") {
      sandbox.mounts.insert(sandbox.mounts.begin(), {policy::Mount::Writable, place, mount.source});
      continue;
    }
    const bool isFolder = mount.kind == Mount::Memory || hasType(mount.lookout, S_IFDIR);
    clearWay(around(place.parent_path()), place, isFolder ? S_IFDIR : S_IFREG);
    if (mount.kind == Mount::Memory) {
      sandbox.mounts.push_back({policy::Mount::Memory, place, "", mount.writable ? 01777U : 0555U});
    } else {
      mount.identity = identityOf(openWithoutLinks(mount.lookout, O_PATH), place);
      sandbox.mounts.push_back({mount.writable ? policy::Mount::Writable : policy::Mount::ReadOnly,
                                place, mount.source});
    }
  }
  for (const auto& [place, text] : links_) {
    const Entry* outer = around(place);
    if (outer == nullptr || outer->second.kind == Mount::Memory) {
      sandbox.mounts.push_back({policy::Mount::Link, place, text});
    } else if (outer->second.kind == Mount::Kept) {
      // An image's own /lib or /bin must stay as it is.
      if (outer->first != "/" || !statusOf(sourceOf(place))) clearWay(outer, place, S_IFLNK, text);
    }
  }
}

void Layout::clearWayInRoot(Sandbox& sandbox) const {
  const Entry* root = around("/");
  if (root == nullptr) return;
  clearWay(root, "/proc", S_IFDIR);
  std::vector<Path> covered;
  for (policy::Mount& mount : std::span(sandbox.mounts).subspan(1)) {
    const Path place = mount.place;
    if (std::ranges::any_of(covered, std::bind_front(isWithin, place))) continue;
    covered.push_back(place);
    if (mounts_.contains(place)) continue;
    // bwrap would write it into the image, to stay.
    if (mount.kind == policy::Mount::File) mount.kind = policy::Mount::Text;
    clearWay(root, place, typeOfMountPoint(mount));
  }
}

// Each mount is looked up from the one around it, so that no rename in between can fool the check.
void Layout::confirmBelow(const Entry* outer, int folder) const {
  const Path base = outer == nullptr ? "/" : outer->first;
  for (auto it = mounts_.upper_bound(base); it != mounts_.end() && isWithin(it->first, base);
       ++it) {
    const auto& [place, mount] = *it;
    if (around(place.parent_path()) != outer) continue;
    const ipc::Fd found = openBeneath(folder, place.lexically_relative(base), O_PATH);
    if (!found || (mount.kind != Mount::Memory && identityOf(found, place) != mount.identity)) {
      throw std::runtime_error(fmt::format(
          "{} changed while the sandbox was being made; try again, and if another run has this "
          "home or share, end that first",
          place.native()));
    }
    confirmBelow(&*it, found.get());
  }
}

void Layout::confirm() {
  ipc::check(lseek(report_.get(), 0, SEEK_SET), "bwrap's report");
  const int process = policy::firstProcessIn(ipc::readAll(report_.get(), 4096, "bwrap's report"));
  const std::string root = fmt::format("/proc/{}/root{}", process, top_);
  const ipc::Fd top = lookInto(root);
  if (!top) ipc::throwErrno("cannot open " + root);
  confirmBelow(around("/"), top.get());
  mountTable_ = openIn(AT_FDCWD, fmt::format("/proc/{}/mountinfo", process), O_RDONLY);
}

std::map<Path, Layout::Mount> Layout::takeLifted() {
  const std::set<std::string> standing = mountPointsIn(std::exchange(mountTable_, {}));
  std::map<Path, Mount> lifted;
  for (const Entry& entry : mounts_) {
    if (restrictsShare(entry) && !standing.contains(top_ + escapedAsMountPoint(entry.first))) {
      lifted.insert(entry);
    }
  }
  return lifted;
}

}  // namespace supervisor
