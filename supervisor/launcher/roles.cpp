#include "supervisor/launcher/roles.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <span>

namespace supervisor::launcher {
namespace {

namespace fs = std::filesystem;
using policy::Mount;

template <bool Charter::*flag>
bool says(const Charter& charter) {
  return charter.*flag;
}

bool sharesByRelay(const Charter& charter) {
  return !charter.relayArguments.empty();
}

constexpr auto kRun = says<&Charter::runs>;
constexpr const char* kAnywhere = nullptr;
constexpr const char* kNetworkFiles =
    "/etc/resolv.conf /etc/hosts /etc/nsswitch.conf /etc/gai.conf /etc/ssl/certs ";

// clang-format off
constexpr Role kRoles[] = {
    {"auditor",   nullptr, ""},
    {"fsworker",  nullptr, "/workspace ", Role::kNothing, nullptr, "gvisor runc "},
    {"fetcher",   nullptr, "/workspace "},
    {"committer", nullptr, "/workspace ", Role::kLanding},
    {"stager",    nullptr, "/workspace /stage ", Role::kState},
    {"git",       nullptr, "/dev /run/jailbox/git ", Role::kLanding},
    {"netbridge", nullptr, kNetworkFiles, Role::kNothing, &Charter::isOnline},
    {"relay",     sharesByRelay, ""},
    {"web",       says<&Charter::servesPage>, ""},
    {"proxy",     kRun, ""},
    {"broker",    kRun, kNetworkFiles, Role::kNothing, &Charter::runs},
    {"forwarder", kRun, "", Role::kNothing, &Charter::runs},
    {"imager",    says<&Charter::usesImages>, kAnywhere, Role::kState, &Charter::usesImages,
                  "skopeo umoci "},
    {"vm",        kRun, kAnywhere, Role::kState},
    {"init",      kRun, kAnywhere, Role::kShares, nullptr, "gvisor vm "},
};
// clang-format on

Words wordsIn(std::string_view list) {
  Words words;
  for (size_t end = 0; (end = list.find(' ')) != list.npos; list.remove_prefix(end + 1)) {
    words.emplace_back(list.substr(0, end));
  }
  return words;
}

// Git sees the host as it is, or else a stage in the place of its project.
bool suitsGit(const Mount& mount) {
  std::error_code none;
  if (mount.kind == Mount::Link) {
    return mount.place.rfind('/') == 0 && fs::read_symlink(mount.place, none) == mount.source;
  }
  Words code = policy::systemLibraries();
  code.insert(code.end(), {"/bin/jailbox-git", "/etc/ld.so.cache", "/etc/ld.so.preload"});
  const auto isCovered = [&](const std::string& it) { return liesIn(it, {mount.place}); };
  const bool isBound = mount.kind == Mount::ReadOnly || mount.kind == Mount::ReadOnlyIfPresent ||
                       mount.kind == Mount::Writable;
  return isBound && (mount.place == mount.source ||
                     (!liesIn(mount.place, code) && std::ranges::none_of(code, isCovered)));
}

// Through a socket, a sandbox could have the desktop or a daemon run programs for it.
void checkForSockets(const std::string& source, const Bounds& bounds) {
  struct stat status {};
  if (stat(source.c_str(), &status) < 0 || !(S_ISDIR(status.st_mode) || S_ISSOCK(status.st_mode))) {
    return;
  }
  const Charter& charter = bounds.charter;
  const std::string real = realPathOf(source);
  if (liesIn(real, bounds.own) || liesIn(real, charter.shown)) return;
  const bool isOfGpg = charter.usesGpg && real.ends_with("/S.gpg-agent.extra");
  requireAllowed(S_ISSOCK(status.st_mode) ? isOfGpg : !isPlaceOfSockets(real), "to show " + real);
}

// A link on the way could lead the mount onto a library. bwrap refuses a link at the place itself.
bool liesDeepInAnother(const Mount& mount, const Order& order) {
  const std::string folder = fs::path(mount.place).parent_path();
  return std::ranges::any_of(order.mounts, [&](const Mount& outer) {
    const bool isAsOnHost = outer.place == outer.source || outer.kind == Mount::Link;
    return outer.place != folder && liesIn(folder, {outer.place}) &&
           !(isAsOnHost && mount.place == mount.source) && outer.kind != Mount::Devices;
  });
}

void checkMount(const Role& role, Mount& mount, const Order& order, const Bounds& bounds) {
  const bool isShown = mount.kind == Mount::ReadOnly || mount.kind == Mount::ReadOnlyIfPresent;
  requireAllowed(mount.kind != Mount::Device || (role.name == "vm" && mount.source == "/dev/kvm"),
                 "the device " + mount.source);
  if (role.places == kAnywhere) return isShown ? checkForSockets(mount.source, bounds) : void();

  const bool isListed = liesIn(mount.place, wordsIn(role.places)) && mount.kind != Mount::Link;
  requireAllowed((isListed || (role.name == "git" && suitsGit(mount))) &&
                     mount.place.starts_with('/') && !liesDeepInAnother(mount, order) &&
                     fs::path(mount.place).lexically_normal().native() == mount.place,
                 fmt::format("a mount at {} for jailbox-{}", mount.place, role.name));
  // With folders of the host's in hand, it can give the project's files names in a stage.
  if (role.name == "stager" && order.descriptors.size() > 3 && isShown) {
    mount.source = realPathOf(mount.source);
    if (mount.source.empty() && mount.kind == Mount::ReadOnlyIfPresent) {
      // It must not turn up before bwrap looks.
      mount.source = "/proc/self/missing";
      return;
    }
    requireAllowed(
        liesIn(mount.source, bounds.own) || liesIn(mount.source, bounds.charter.projects),
        "to stage " + mount.source);
  }
}

void checkNetwork(const Role& role, const Order& order, const Charter& charter) {
  const Words& steps = order.networkSteps;
  // The word after that one would be a program for jailbox-netns to run.
  requireAllowed(steps.empty() || (charter.runs && std::ranges::count(steps, "--") == 0),
                 "those steps for a network");
  const bool isOwn =
      role.isGuest() && !steps.empty() && (steps.front() == "make" || steps.front() == "isolate");
  requireAllowed(!order.sharesNetwork || isOwn || (role.online != nullptr && charter.*role.online),
                 fmt::format("the host's network for jailbox-{}", role.name));
}

// The asker names git's program, which must find no way out in a descriptor.
bool isOpenToWrite(int descriptor) {
  struct stat status {};
  const bool writes = (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
  return fstat(descriptor, &status) == 0 && !S_ISSOCK(status.st_mode) && writes;
}

// That of a work tree or a subfolder lies outside the project, and only git can say where.
bool isOfGit(int folder) {
  const auto has = [&](const char* name) { return faccessat(folder, name, F_OK, 0) == 0; };
  return has("HEAD") && (has("commondir") || (has("objects") && has("refs")));
}

}  // namespace

const Role* findRole(std::string_view name) {
  const Role* role = std::ranges::find(kRoles, name, &Role::name);
  return role == std::end(kRoles) ? nullptr : role;
}

bool isPlaceOfSockets(std::string_view real) {
  return real == "/" || real == "/tmp" || (liesIn(real, {"/run"}) && !liesIn(real, {"/run/media"}));
}

void checkOrder(const Role& role, Order& order, const Bounds& bounds) {
  requireAllowed(role.needs == nullptr || role.needs(bounds.charter),
                 fmt::format("jailbox-{} to this command", role.name));
  const Words extras = wordsIn(role.extras);
  const auto isExtra = [&](std::string_view it) { return std::ranges::count(extras, it) > 0; };
  const bool isRuntime = order.runtime > Runtime::Auto && order.runtime < Runtime::Bwrap;
  requireAllowed(order.runtime == Runtime::Bwrap || (isRuntime && isExtra(name(order.runtime))),
                 "that runtime");
  requireAllowed(std::ranges::all_of(order.tools, isExtra), "that program");
  requireAllowed(role.isGuest() || !order.hasImage, "an image for a helper");
  const auto besideChannel =
      std::span(order.descriptors).subspan(order.descriptors.empty() ? 0 : 1);
  requireAllowed(role.name != "git" || std::ranges::all_of(besideChannel, isOpenToWrite),
                 "that descriptor for git");
  checkNetwork(role, order, bounds.charter);
  for (Mount& mount : order.mounts) checkMount(role, mount, order, bounds);
}

ipc::Fd openWritable(const Role& role, const std::string& source, const Bounds& bounds) {
  ipc::Fd found(ipc::check(open(source.c_str(), O_PATH | O_CLOEXEC), "cannot mount " + source));
  const std::string real = realPathOf(found.get());
  const Charter& charter = bounds.charter;
  const bool lands = liesIn(real, charter.landing) ||
                     (role.name == "git" && !charter.landing.empty() && isOfGit(found.get()));
  requireAllowed((role.writes != Role::kNothing && liesIn(real, bounds.own)) ||
                     (role.writes == Role::kLanding && lands) ||
                     (role.writes == Role::kShares && liesIn(real, charter.writable)),
                 fmt::format("to let jailbox-{} write {}", role.name, real));
  return found;
}

}  // namespace supervisor::launcher
