#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>

#include "policy/confine/profiles.h"
#include "supervisor/commands/commands.h"
#include "supervisor/helpers/launcher.h"
#include "supervisor/serve/prescan/scan_worker.h"
#include "supervisor/settings/settings.h"

namespace supervisor {
namespace {

using Cause = ScanReport::Cause;
using Json = nlohmann::ordered_json;

constexpr ExitStatus kFoundSecret = kFailure;
constexpr std::string_view kSettings[] = {"workspace",     "scope",   "exclude", "allow",
                                          "max-file-size", "runtime", "verbose"};

std::string_view name(Cause cause) {
  switch (cause) {
    case Cause::SECRET_NAME:
      return "secret-name";
    case Cause::RESERVED:
      return "reserved";
    case Cause::EXCLUDED:
      return "excluded";
    case Cause::CONTENT:
      return "content";
    case Cause::UNREAD:
      break;
  }
  return "unread";
}

Json toJson(const ScanReport::Item& item) {
  Json json = {{"path", item.path},
               {"folder", item.isFolder},
               {"cause", name(item.cause)},
               {"allowed", item.allowed}};
  for (const auto& [rule, line] : item.secrets) {
    json["secrets"].push_back({{"rule", rule}, {"line", line}});
  }
  if (item.cause == Cause::CONTENT) json["replaced"] = item.replaced;
  if (item.cause == Cause::UNREAD) json["reason"] = item.trouble;
  return json;
}

std::string asJson(const Project& project, const ScanReport& report) {
  Json findings = Json::array();
  for (const ScanReport::Item& item : report.items) findings.push_back(toJson(item));
  const Json json = {
      {"version", 1},
      {"project", project.root.native()},
      {"files", report.files},
      {"bytes", report.bytes},
      {"findings", std::move(findings)},
      {"skippedFolders", report.skippedFolders},
      {"ignoredFiles", report.ignoredFiles},
      {"omitted", report.omitted},
  };
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

void print(std::string_view text) try {
  ipc::writeAll(STDOUT_FILENO, text, "cannot print the report");
} catch (const std::system_error& error) {
  // A pager or `head` has seen enough.
  if (error.code().value() != EPIPE) throw;
}

int run(const Arguments& arguments) {
  // A relay session's limits apply, because this is the report that such a session would show.
  Settings settings =
      loadSettings(Transport::Relay, arguments, arguments.has("workspace") ? "" : ".");
  const Project project = Project::open(settings.dir);
  settings.access = project.localise(std::move(settings.access));
  ScanWorker worker(project, settings);
  [[maybe_unused]] const policy::Confined confined =
      confineForGood(policy::supervisorProfile(worker.child().withGrants({})));

  const ScanReport report = worker.scan(arguments.has("include-ignored"), STDERR_FILENO);
  print(arguments.has("json") ? asJson(project, report) : report.text());
  return report.withheld().empty() && report.replacedCount() == 0 ? kSuccess : kFoundSecret;
}

}  // namespace

Command scanCommand() {
  std::vector<Option> options = settingOptions(Transport::Relay);
  std::erase_if(options, [](const Option& option) {
    return std::ranges::count(kSettings, option.name) == 0;
  });
  options.push_back({"include-ignored", "", "Scan dependency folders and what .gitignore ignores"});
  options.push_back({"json", "", "Print JSON"});
  return {"scan", "[DIR]", "Show what would be kept from an agent, and why", std::move(options),
          run};
}

}  // namespace supervisor
