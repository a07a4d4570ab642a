#include "supervisor/commands/doctor/vm.h"

#include <algorithm>

#include "supervisor/helpers/apart.h"
#include "supervisor/run/guest/detached_terminal.h"
#include "supervisor/run/guest/guest.h"
#include "supervisor/run/vm/machine.h"

namespace supervisor {
namespace {

std::string bootVm(const Project& project, const Settings& settings) {
  Machine machine(project, settings);
  const std::string programs = std::string(kGuestFolder) + "/bin";
  // The command is only looked for.
  const Interior interior{.command = {programs + "/jailbox-init"}, .folder = "/"};
  Child::Launch launch{
      .role = "init",
      .sandbox = {.project = project, .runtime = Runtime::Vm, .mounts = policy::libraryMounts()}};
  InitClient init(
      machine.start(std::move(launch), interior, [](Sandbox&, const ipc::Fd&) { return -1; }));
  ipc::Loop loop;
  DetachedTerminal terminal(loop, {}, /*clipboard=*/false);
  Guest guest(loop, init, interior, terminal, &machine);
  if (std::ranges::count(guest.awaitReady(), name(Runtime::Vm)) == 0) {
    throw std::runtime_error("the guest finds no sign of a VM");
  }
  return "a guest booted, for `jailbox run`: " + machine.terms().front().text;
}

}  // namespace

Finding examineVm(const Project& project, Settings settings, const std::filesystem::path& scratch,
                  bool isDemanded) try {
  settings.run = {};
  settings.enclosure.resources = {0, 0, 0};
  return {"vm", Verdict::Ok, runApart([&] {
            ipc::check(setenv("XDG_STATE_HOME", scratch.c_str(), 1), "setenv");
            return bootVm(project, settings);
          })};
} catch (const std::runtime_error& error) {
  // Each of the usual causes is followed by what to do.
  const std::string_view message = error.what();
  const size_t end = message.find("; ");
  return {"vm", isDemanded ? Verdict::Failed : Verdict::Missing,
          std::string(message.substr(0, end)),
          end == message.npos ? "mend what it names; --verbose shows how it is started"
                              : std::string(message.substr(end + 2))};
}

}  // namespace supervisor
