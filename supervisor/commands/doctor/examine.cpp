#include "supervisor/commands/doctor/examine.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "policy/confine/profiles.h"
#include "policy/letter_case.h"
#include "policy/text.h"
#include "supervisor/commands/doctor/fixes.h"
#include "supervisor/commands/doctor/state_folder.h"
#include "supervisor/commands/doctor/terminal.h"
#include "supervisor/commands/doctor/trial.h"
#include "supervisor/commands/doctor/vm.h"
#include "supervisor/commands/doctor/walls.h"
#include "supervisor/helpers/apart.h"
#include "supervisor/helpers/crew.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/helpers/worker.h"
#include "supervisor/launcher/programs.h"
#include "supervisor/run/view/shares.h"
#include "supervisor/settings/config.h"
#include "supervisor/settings/shell_word.h"

namespace supervisor {
namespace {

namespace fs = std::filesystem;

// Empty if there is none. Only `run` needs these files.
std::string troubleForRun(const RunSettings& run) try {
  for (const RunSettings::Mount& mount : run.mounts) shareNamed(mount.path, Share::ReadOnly);
  for (const std::string& path : run.snapshots) shareNamed(path, Share::Snapshot);
  std::vector<std::string> files = run.envFiles;
  if (!run.caBundle.empty()) files.push_back(run.caBundle);
  for (const std::string& file : files)
    ipc::check(access(file.c_str(), R_OK), "cannot read " + file);
  return "";
} catch (const std::runtime_error& error) {
  return error.what();
}

// Leaves `settings` alone if they cannot be loaded, so that the rest is still examined.
Finding examineConfig(const Arguments& arguments, const Project& project, Settings& settings) try {
  settings = loadSettings(Transport::Stdio, arguments, project.root);
  const fs::path file = configFolders().front() / "config.toml";
  Project::open(settings.dir);
  if (const std::string trouble = troubleForRun(settings.run); !trouble.empty()) {
    return {"config", Verdict::Warning, "`jailbox run` would not start: " + trouble,
            "correct " + file.native()};
  }
  return {"config", Verdict::Ok,
          file.native() + (fs::exists(file) ? "" : " does not exist; the defaults apply")};
} catch (const UsageError& error) {
  if (std::string_view(error.what()).starts_with("--runtime: ")) throw;
  return {"config", Verdict::Failed, error.what()};
} catch (const std::runtime_error& error) {
  return {"config", Verdict::Failed, error.what(), "correct the file; jailbox(1) lists its keys"};
}

Finding examinePrograms() {
  for (const Helper& helper : allHelpers()) {
    const Verdict without = helper.isEssential ? Verdict::Failed : Verdict::Warning;
    try {
      const fs::path program = helperProgram(helper.name);
      if (access(program.c_str(), program.has_extension() ? R_OK : X_OK) == 0) continue;
      return {"programs", without, program.native() + " may not be run",
              "chmod a+rx " + shellWord(program)};
    } catch (const std::runtime_error& error) {
      return {"programs", without, error.what()};
    }
  }
  return {"programs", Verdict::Ok, "all helpers are there"};
}

// Starts a session's processes as far as it can without a folder, a log or a client.
std::vector<std::string> rehearseStart(const Project& project, Settings settings) {
  settings.access.writable = true;
  std::istringstream walls(runApart([&] {
    const auto [client, bridge] = ipc::makeSocketPair();
    Crew crew(project, settings, {bridge.get(), bridge.get()});
    const policy::Confined confined =
        confineForGood(policy::supervisorProfile(crew.worker.child().withGrants({})));
    return fmt::to_string(fmt::join(crew.awaitReady(confined), " "));
  }));
  return {std::istream_iterator<std::string>(walls), {}};
}

}  // namespace

bool Examination::sessionCanRun() const {
  return std::ranges::count(findings, Verdict::Failed, &Finding::verdict) == 0;
}

Examination examine(const Arguments& arguments, std::span<const launcher::TrialPlace> trials) {
  const TrialFolder folder(trials.front());
  const Project project = Project::open(folder.path());
  Settings settings{.limits = policy::kLocalLimits};
  // The settings are those of a served session, which has no such runtime.
  const bool demandsVm =
      policy::lowerCase(policy::trim(arguments.value("runtime"))) == name(Runtime::Vm);
  Arguments forWorker = arguments;
  if (demandsVm) forWorker.options.erase("runtime");
  Examination result{{examineConfig(forWorker, project, settings),
                      examineStateFolder(trials.back()), examinePrograms()}};
  presentCharter({.runs = true, .isOnline = settings.usesSovguard()});
  result.findings.push_back(
      examineVm(project, settings, TrialFolder(trials.front()).path(), demandsVm));
  std::ranges::move(examineWalls(project, settings), std::back_inserter(result.findings));
  if (result.sessionCanRun()) result.findings.push_back(examineTerminal());
  if (!result.sessionCanRun()) return result;
  try {
    result.walls = rehearseStart(project, settings);
  } catch (const std::runtime_error& error) {
    result.findings.push_back({"start", Verdict::Failed, error.what()});
  }
  return result;
}

}  // namespace supervisor
