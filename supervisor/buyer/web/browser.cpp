#include "supervisor/buyer/web/browser.h"

#include "supervisor/helpers/process.h"

namespace supervisor::web {

std::optional<pid_t> openBrowser(const std::string& url, std::vector<std::string> exposed) try {
  const auto isSet = [](const char* variable) {
    const char* value = getenv(variable);
    return value != nullptr && *value != '\0';
  };
  if (!isSet("BROWSER") && !isSet("DISPLAY") && !isSet("WAYLAND_DISPLAY")) return std::nullopt;
  Process browser({"browser", {url}, std::vector(3, Process::kNothing), std::move(exposed)});
  browser.letGo();
  return browser.id();
} catch (const std::runtime_error&) {
  return std::nullopt;
}

}  // namespace supervisor::web
