#include <CLI/CLI.hpp>

#include "auditor/commands.h"
#include "auditor/output.h"

namespace auditor {
namespace {

// An unset shell variable must not quietly come to mean the default.
std::string notEmpty(const std::string& text) {
  return text.empty() ? "it is empty" : "";
}

CLI::App* addCommand(CLI::App& app, const char* name, const char* purpose, Options& options) {
  CLI::App* command = app.add_subcommand(name, purpose);
  command->add_option("LOG", options.log, "A log file (default: the session's own)")
      ->type_name("FILE")
      ->check(notEmpty);
  command->add_option("--session", options.session, "The session (default: this project's)")
      ->type_name("ID")
      ->check(notEmpty);
  command->add_flag("--json", options.json, "Print JSON");
  return command;
}

ExitStatus runCommandLine(int argc, char** argv) {
  CLI::App app("Checks and shows Jailbox's audit logs; see jailbox-audit-log(5).",
               "jailbox-auditor");
  app.set_version_flag("--version", "jailbox-auditor " JAILBOX_VERSION);
  app.require_subcommand(1);
  Options options;
  CLI::App* check = addCommand(app, "verify", "Prove that a log is whole and unchanged", options);
  check
      ->add_option("--key", options.keys, "Trust this public key: base64, PEM, or a file of either")
      ->type_name("KEY")
      ->allow_extra_args(false);
  check
      ->add_option("--attestation", options.attestation, "Hold the log against what a relay signed")
      ->type_name("FILE")
      ->check(notEmpty);
  check->footer("Exit status: 0 intact, 1 altered, 2 wrong usage, 3 consistent but unproven.");
  CLI::App* show = addCommand(app, "log", "Show a log, without verifying it", options);
  show->get_option("--session")->excludes("LOG");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kSuccess;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string(error.what()) + "\nRun with --help for the usage.");
  }
  return check->parsed() ? verify(options) : showLog(options);
}

}  // namespace
}  // namespace auditor

int main(int argc, char** argv) {
  try {
    // Every session waits for its children, so they skip the parser.
    if (argc == 2 && std::string_view(argv[1]) == "record") return auditor::record();
    if (argc == 2 && std::string_view(argv[1]) == "recall") return auditor::recall();
    return auditor::runCommandLine(argc, argv);
  } catch (const std::invalid_argument& error) {
    auditor::warn(error.what());
    return auditor::kWrongUsage;
  } catch (const std::exception& error) {
    auditor::warn(error.what());
    return auditor::kFailure;
  }
}
