#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "policy/text.h"
#include "supervisor/commands/commands.h"
#include "supervisor/commands/doctor/examine.h"
#include "supervisor/settings/settings.h"

namespace supervisor {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

std::string_view name(Verdict verdict) {
  constexpr std::string_view kNames[] = {"ok", "missing", "warning", "failed"};
  return kNames[static_cast<size_t>(verdict)];
}

void printJson(const Examination& examination) {
  Json checks = Json::array();
  for (const Finding& finding : examination.findings) {
    checks.push_back({{"name", finding.name},
                      {"status", name(finding.verdict)},
                      {"detail", finding.detail},
                      {"fix", finding.fix.empty() ? Json() : Json(finding.fix)}});
  }
  const Json report = {{"format", kFormat},
                       {"ok", examination.sessionCanRun()},
                       {"walls", examination.walls},
                       {"checks", checks}};
  fmt::print("{}\n", report.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
}

void printRow(std::string_view subject, std::string_view label, const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line); subject = label = "") {
    fmt::print("{:<10}{:<9}{}\n", subject, label, policy::escapeForTerminal(line));
  }
}

void print(const Examination& examination) {
  for (const Finding& finding : examination.findings) {
    printRow(finding.name, name(finding.verdict), finding.detail);
    printRow("", "fix:", finding.fix);
  }
  if (examination.sessionCanRun()) {
    fmt::print("\nA session can run, behind {}.\n", fmt::join(examination.walls, ", "));
  } else {
    fmt::print("\nNo session can run until what failed is mended.\n");
  }
}

int run(std::span<const launcher::TrialPlace> trials, const Arguments& arguments) {
  const Examination examination = examine(arguments, trials);
  (arguments.has("json") ? printJson : print)(examination);
  return examination.sessionCanRun() ? kSuccess : kFailure;
}

}  // namespace

Command doctorCommand(std::span<const launcher::TrialPlace> trials) {
  std::vector<Option> options = {{"json", "", "Print JSON"}};
  for (const Option& option : settingOptions(Transport::Stdio)) {
    for (const std::string_view wanted : {"workspace", "runtime", "strict", "verbose"}) {
      if (option.name == wanted) options.push_back(option);
    }
  }
  return {"doctor", "", "Try each wall, and say how to get what is missing", options,
          std::bind_front(run, trials)};
}

}  // namespace supervisor
