#include "supervisor/launcher/enclose.h"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "supervisor/launcher/programs.h"

namespace supervisor::launcher {
namespace {

namespace fs = std::filesystem;

bool isReachableByAll(const fs::path& program) {
  fs::path path;
  return std::ranges::all_of(program, [&](const fs::path& name) {
    return (fs::status(path /= name).permissions() & fs::perms::others_exec) != fs::perms::none;
  });
}

ipc::Fd contentsOf(const Mount& mount) {
  if (mount.kind != Mount::Copy) return ipc::makeMemoryFile(mount.source);
  return ipc::Fd(
      ipc::check(open(mount.source.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), mount.source));
}

// An image has another C library, or none, and an agent may have replaced it. That must not run
// before the inner walls are up. So the host's loader starts the program, with the host's
// libraries. It takes the program's place, by which AppArmor chooses the profile.
void mountWithOwnLoader(Draft& draft, const fs::path& program) {
  const fs::path own = fs::path(draft.programFolder).parent_path();
  const fs::path name = program.filename();
  draft.order.mounts.insert(
      draft.order.mounts.end(),
      {{Mount::ReadOnly, own / "lib", policy::systemLibraries().front()},
       {Mount::ReadOnly, own / "libexec" / name, fs::canonical(program)},
       {Mount::ReadOnly, draft.programFolder / name, fs::canonical(policy::systemLoader())}});
  draft.command.insert(draft.command.begin() + 1,
                       {"--inhibit-cache", "--library-path", own / "lib", own / "libexec" / name});
}

// Otherwise bwrap leaves a process of its own in there, to reap the orphans of those that fork.
bool isFirstProcess(const Draft& draft) {
  const std::string_view role = draft.role.name;
  return draft.role.isGuest() ||
         (draft.order.runtime == Runtime::Bwrap && role != "git" && role != "imager");
}

Launch launchBwrap(Draft& draft) {
  Order& order = draft.order;
  auto [gate, gateKeeper] = ipc::makePipe();
  const policy::Bwrap bwrap{
      .program = policy::findBwrap(draft.bounds.distrust(order)),
      .mounts = std::move(order.mounts),
      .command = draft.command,
      .programFolder = draft.programFolder,
      .sharesNetwork = order.sharesNetwork,
      .isFirstProcess = isFirstProcess(draft),
      .ownsRoot = order.hasImage,
      .mapsToRoot = draft.mapsToRoot,
      .capabilities = draft.capabilities,
      .holdsRuntime = order.runtime != Runtime::Bwrap,
      .report = order.report == 0 ? std::nullopt : std::optional(order.report),
      .gate = order.pass(gate.get()),
  };
  Launch launch{.gate = gateKeeper.get()};
  launch.held.push_back(std::move(gate));
  launch.held.push_back(std::move(gateKeeper));

  // A stage's overlay can be seen only from its own namespaces, so these are opened there.
  std::map<int, std::string> writable;
  launch.words = bwrap.commandLine([&](const Mount& mount) {
    if (mount.kind != Mount::Writable) {
      return order.pass(launch.held.emplace_back(contentsOf(mount)).get());
    }
    return writable.emplace(order.pass(Order::kNothing), mount.source).first->first;
  });
  launch.prepare = [writable, &role = draft.role, &bounds = draft.bounds](Order& entered) {
    for (const auto& [number, source] : writable) {
      entered.descriptors[number] = openWritable(role, source, bounds).release();
    }
  };
  if (!order.networkSteps.empty()) {
    launch.words.insert(launch.words.begin(), "--");
    launch.words.insert(launch.words.begin(), order.networkSteps.begin(), order.networkSteps.end());
    launch.words.insert(launch.words.begin(), helperProgram("netns"));
  }
  return launch;
}

}  // namespace

void Draft::mountProgram(const fs::path& program, const fs::path& below) {
  const fs::path source = fs::canonical(program);
  // The other user may have no way to where root keeps the program.
  const auto kind = order.owner.empty() || isReachableByAll(source) ? Mount::ReadOnly : Mount::Copy;
  order.mounts.push_back({kind, programFolder / below / program.filename(), source, 0555});
}

Launch enclose(const Role& role, Order& order, const Bounds& bounds) {
  checkOrder(role, order, bounds);
  const fs::path program = helperProgram(role.name);
  Draft draft{role, order, bounds, order.arguments, role.isGuest() ? "/run/jailbox/bin" : "/bin"};
  draft.command.insert(draft.command.begin(), program.filename());
  if (!role.isGuest()) {
    const std::vector<Mount> libraries = policy::libraryMounts();
    order.mounts.insert(order.mounts.begin(), libraries.begin(), libraries.end());
  }
  for (const std::string& tool : order.tools)
    draft.mountProgram(bounds.requireProgram(tool, order));
  order.hasImage ? mountWithOwnLoader(draft, program) : draft.mountProgram(program);
  if (order.runtime == Runtime::Vm) wrapInVm(draft);
  if (order.runtime == Runtime::Gvisor) wrapInGvisor(draft);
  if (order.runtime == Runtime::Runc) wrapInRunc(draft);
  return launchBwrap(draft);
}

}  // namespace supervisor::launcher
