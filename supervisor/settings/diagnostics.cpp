#include "supervisor/settings/diagnostics.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <sstream>

#include "policy/text.h"

namespace supervisor {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("jailbox", std::make_shared<spdlog::sinks::stderr_sink_st>());
    made.set_pattern("%n: %l: %v");
    return made;
  }();
  return instance;
}

// Later lines are indented, so that a name with a newline in it cannot pose as a new message.
void show(spdlog::level::level_enum level, std::string_view message) {
  std::string text;
  std::istringstream lines{std::string(message)};
  for (std::string line; std::getline(lines, line);) {
    if (!text.empty()) text += "\n  ";
    text += policy::escapeForTerminal(line);
  }
  logger().log(level, spdlog::string_view_t(text));
}

}  // namespace

void showError(std::string_view message) {
  show(spdlog::level::err, message);
}

void showWarning(std::string_view message) {
  show(spdlog::level::warn, message);
}

void showDetail(std::string_view message) {
  if (isVerbose()) show(spdlog::level::debug, message);
}

bool isVerbose() {
  return logger().should_log(spdlog::level::debug);
}

void beVerbose() {
  logger().set_level(spdlog::level::debug);
}

}  // namespace supervisor
