#include "supervisor/run/image/registry_login.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "policy/base64.h"
#include "supervisor/settings/diagnostics.h"
#include "supervisor/settings/project.h"

namespace supervisor {
namespace {

using Json = nlohmann::json;

// In the order of containers-auth.json(5).
std::vector<Path> loginFiles() {
  const auto chosen = [](const char* variable, const char* usual) -> Path {
    const char* value = getenv(variable);
    return value != nullptr && *value == '/' ? value : expandHome(usual);
  };
  return {chosen("REGISTRY_AUTH_FILE", ""), chosen("XDG_RUNTIME_DIR", "") / "containers/auth.json",
          chosen("XDG_CONFIG_HOME", "~/.config") / "containers/auth.json",
          chosen("DOCKER_CONFIG", "~/.docker") / "config.json"};
}

// The most specific first: podman can log in to a part of a registry.
std::vector<std::string> serverNames(const ImageReference& image) {
  std::vector<std::string> names;
  for (Path name = Path(image.registry) / image.repository; !name.empty();
       name = name.parent_path()) {
    names.push_back(name);
  }
  names.push_back(image.registry == "docker.io" ? "https://index.docker.io/v1/"
                                                : "https://" + image.registry);
  return names;
}

Json askCredentialHelper(const std::string& helper, const std::string& server,
                         const HostInput& host) {
  const Json answer = Json::parse(host.askLoginHelper(helper, server));
  const std::string user = answer.at("Username");
  const std::string secret = answer.at("Secret");
  if (user == "<token>") return {{"auth", policy::toBase64(user + ':')}, {"identitytoken", secret}};
  return {{"auth", policy::toBase64(user + ':' + secret)}};
}

// Null if there is none.
Json loginIn(const Json& file, const ImageReference& image, const HostInput& host) {
  const Json helpers = file.value("credHelpers", Json::object());
  const Json logins = file.value("auths", Json::object());
  for (const std::string& server : serverNames(image)) {
    if (helpers.contains(server)) return askCredentialHelper(helpers.at(server), server, host);
    if (!logins.contains(server)) continue;
    const std::string store = file.value("credsStore", "");
    return store.empty() ? logins.at(server) : askCredentialHelper(store, server, host);
  }
  return {};
}

}  // namespace

std::string registryLogin(const ImageReference& image, const HostInput& host) {
  for (const Path& file : loginFiles()) {
    if (!file.is_absolute() || !statusOf(file)) continue;
    try {
      const Json login = loginIn(Json::parse(host.read(file)), image, host);
      if (!login.is_null()) return Json{{"auths", {{image.registry, login}}}}.dump();
    } catch (const Json::exception&) {
      // Its message would quote the file.
      showWarning(
          fmt::format("going without the logins of {}: they are not valid JSON of "
                      "that kind",
                      file.native()));
    } catch (const std::runtime_error& error) {
      showWarning(fmt::format("going without the logins of {}: {}", file.native(), error.what()));
    }
  }
  return "{}";
}

}  // namespace supervisor
