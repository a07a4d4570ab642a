#include "supervisor/launcher/errands.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "supervisor/launcher/page_variable.h"
#include "supervisor/launcher/programs.h"

namespace supervisor::launcher {
namespace {

using policy::Rights;

Launch overlay(const ErrandOrder& it) {
  return {.work = [&it] { mountOverlays(it.order.arguments, it.bounds); }};
}

// It confines itself, but not by Landlock, under which it could trace no process.
Launch pauser(const ErrandOrder& it) {
  requireAllowed(it.bounds.charter.runs, "a pauser");
  return {{helperProgram("pauser"), it.order.arguments.at(0)}};
}

// The text is fixed: a line on its input only says when to show it.
Launch notifier(const ErrandOrder& it) {
  constexpr const char* kScript =
      "while read -r _; do \"$0\" --app-name=Jailbox 'A change waits for your approval' "
      "'Run jailbox attach in a terminal, or jailbox web.' </dev/null; done";
  // MCP clients start their servers without the desktop's variables.
  const char* address = getenv("DBUS_SESSION_BUS_ADDRESS");
  const char* folder = getenv("XDG_RUNTIME_DIR");
  const std::string bus = address != nullptr ? address
                          : folder != nullptr
                              ? fmt::format("unix:path={}/bus", folder)
                              : fmt::format("unix:path=/run/user/{}/bus", geteuid());
  return {{"/bin/sh", "-c", kScript, it.bounds.requireProgram("notify-send", it.order)},
          {"DBUS_SESSION_BUS_ADDRESS=" + bus, "PATH=/usr/bin:/bin"}};
}

// The launcher goes along, since what it starts must be able to enter a cgroup in that scope.
Launch scope(const ErrandOrder& it) {
  const Words& words = it.order.arguments;
  const std::string unit = fmt::format("jailbox-{}.scope", std::stoul(words.at(0)));
  // clang-format off
  return {{it.bounds.requireProgram("busctl", it.order), "--user", "call",
           "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
           "org.freedesktop.systemd1.Manager",
           "StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail", "3",
           "PIDs", "au", "2", std::to_string(std::stoul(words.at(1))), std::to_string(getpid()),
           "Delegate", "b", "true",
           "CollectMode", "s", "inactive-or-failed",
           "0"},
          it.bounds.environment(it.order)};
  // clang-format on
}

// The file is sparse and new, so nothing in it needs to be cleared.
Launch disk(const ErrandOrder& it) {
  const int access = fcntl(it.order.descriptors.at(3), F_GETFL) & O_ACCMODE;
  requireAllowed(it.bounds.charter.runs && access != O_RDONLY, "to format that file");
  return {{"/sbin/mke2fs", "-q", "-t", "ext4", "-b", "4096", "-m", "0", "-E",
           "lazy_itable_init=1,lazy_journal_init=1,nodiscard", "/proc/self/fd/3"}};
}

// At the start it has the terminal, to ask for a passphrase. Later, that is the agent's.
Launch shell(const ErrandOrder& it, const std::string& script, const Words& arguments = {}) {
  Launch launch{{"/bin/sh", "-c", "cd /\n" + script}, it.bounds.environment(it.order)};
  launch.words.insert(launch.words.end(), arguments.begin(), arguments.end());
  launch.isInJob = it.scope == Scope::Everything;
  launch.hearsSignals = true;
  return launch;
}

Launch command(const ErrandOrder& it) {
  const std::string& script = it.order.arguments.at(0);
  requireAllowed(std::ranges::count(it.bounds.charter.commands, script) > 0, "that command");
  return shell(it, script);
}

Launch registryLogin(const ErrandOrder& it) {
  const Words& words = it.order.arguments;
  requireAllowed(it.bounds.charter.usesImages && words.at(0).find('/') == std::string::npos,
                 "that credential helper");
  return shell(it, R"(printf %s "$2" | "docker-credential-$1" get)", {"sh", words[0], words.at(1)});
}

// $BROWSER may also be a list, or a command line. Those are xdg-open's to read.
Launch browser(const ErrandOrder& it) {
  const std::string& link = it.order.arguments.at(0);
  const size_t end = link.find(".localhost");
  requireAllowed(it.bounds.charter.servesPage && link.starts_with("http://") && end != link.npos &&
                     link.find_first_not_of("0123456789abcdef", 7) == end &&
                     link.find_first_of(":/", end) == end + 10 &&
                     link.find_first_not_of("0123456789abcdef:/#", end + 10) == link.npos,
                 "that link");
  const char* variable = getenv("BROWSER");
  const std::string chosen = variable == nullptr ? "" : variable;
  std::optional<std::filesystem::path> program;
  if (chosen.find('/') != chosen.npos) {
    if (access(chosen.c_str(), X_OK) == 0) program = std::filesystem::absolute(chosen);
  } else if (!chosen.empty()) {
    program = it.bounds.findProgram(chosen, it.order);
  }
  if (!program) program = it.bounds.requireProgram("xdg-open", it.order);
  return {{*program, link}, it.bounds.environment(it.order), /*isInJob=*/false, true};
}

// It confines itself as this one has. Ctrl-C ends a clerk, but not an undo that one has begun.
Launch ownCommand(const ErrandOrder& it) {
  const Charter& charter = it.bounds.charter;
  requireAllowed(!charter.ownArguments.empty(), "a further command");
  Launch launch{charter.ownArguments, it.bounds.environment(it.order), charter.servesPage};
  launch.words.insert(launch.words.begin(), ownProgram());
  launch.environment.push_back(fmt::format("{}=1", kPageVariable));
  if (charter.servesPage) std::ranges::copy(it.order.arguments, std::back_inserter(launch.words));
  return launch;
}

// It reads its key and certificate, and listens. The relay itself is a role, with a sandbox.
Launch relayStart(const ErrandOrder& it) {
  requireAllowed(!it.bounds.charter.relayArguments.empty(), "a relay");
  Launch launch{it.bounds.charter.relayArguments};
  launch.words.insert(launch.words.begin(), {helperProgram("relay"), "private"});
  launch.prepare = [&it](Order&) {
    policy::Planner planner{.executes = true, .listens = true};
    for (const std::string& folder : it.bounds.own)
      planner.writable.push_back({folder, Rights::Own});
    policy::confinePlanner(planner);
  };
  return launch;
}

void becomeNoteKeeper(const std::string& project, NoteKeeper keepNotes) {
  const std::string path = project + "/.j41";
  const bool isNew = mkdir(path.c_str(), 0777) == 0;
  const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  const ipc::Fd folder(isNew || errno == EEXIST ? open(path.c_str(), flags) : -1);
  if (!folder) {
    throw std::runtime_error(errno == ENOTDIR ? "it is a link or a file"
                                              : std::generic_category().message(errno));
  }
  struct stat status {};
  if (isNew && geteuid() == 0 && stat(project.c_str(), &status) == 0 && status.st_uid != 0) {
    // The folder is the owner's. Root, soon without its capabilities, writes there as its group.
    ipc::check(fchown(folder.get(), status.st_uid, getegid()), path);
    ipc::check(fchmod(folder.get(), 0775), path);
  }
  // By descriptor, so that the grant is for the folder that was checked.
  const policy::Planner planner{{{fmt::format("/proc/self/fd/{}", folder.get()), Rights::Write},
                                 {project, Rights::RemoveEmptyFolders}}};
  keepNotes(policy::confinePlanner(planner), folder.get(), isNew ? path : "");
}

Launch notes(const ErrandOrder& it) {
  requireAllowed(it.bounds.charter.keepsNotes, "to write in the project");
  return {.work = [&it] { becomeNoteKeeper(it.bounds.charter.projects.at(0), it.keepNotes); }};
}

struct Errand {
  std::string_view name;
  Launch (*plan)(const ErrandOrder&);
};

constexpr Errand kErrands[] = {
    {"browser", browser},        {"command", command}, {"disk", disk},
    {"jailbox", ownCommand},     {"notes", notes},     {"notifier", notifier},
    {"overlay", overlay},        {"pauser", pauser},   {"registry login", registryLogin},
    {"relay start", relayStart}, {"scope", scope},
};

}  // namespace

Launch planErrand(const ErrandOrder& given) {
  const Errand* errand = std::ranges::find(kErrands, given.order.role, &Errand::name);
  // In a stage's namespaces, a path may lead to a program of an agent's.
  requireAllowed(errand != std::end(kErrands) && given.order.owner.empty() &&
                     (given.order.namespaces.empty() || errand->plan == overlay),
                 "to start " + given.order.role);
  return errand->plan(given);
}

}  // namespace supervisor::launcher
