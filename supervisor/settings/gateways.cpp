#include "supervisor/settings/gateways.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "policy/lines.h"
#include "policy/text.h"
#include "supervisor/settings/project.h"

namespace supervisor {
namespace {

struct GatewayVariable {
  std::string_view service;
  const char* name;
  /// If only one agent heeds it.
  std::string_view preset;
};

constexpr GatewayVariable kGatewayVariables[] = {
    {"anthropic", "ANTHROPIC_API_BASE", "aider"},
    {"anthropic", "ANTHROPIC_BASE_URL"},
    {"anthropic-token", "ANTHROPIC_BASE_URL"},
    {"claude", "ANTHROPIC_BASE_URL"},
    {"openai", "OPENAI_BASE_URL"},
    {"openai", "OPENAI_API_BASE"},
    {"gemini", "GEMINI_API_BASE", "aider"},
    {"gemini", "GOOGLE_GEMINI_BASE_URL"},
    {"openrouter", "OPENROUTER_API_BASE", "aider"},
};

struct AgentSettings {
  std::string_view preset;
  /// The variable that moves the folder, and where that is otherwise.
  const char* variable;
  const char* usual;
  const char* file;
};

constexpr AgentSettings kAgentSettings[] = {
    {"claude", "CLAUDE_CONFIG_DIR", "~/.claude", "settings.json"},
    {"codex", "CODEX_HOME", "~/.codex", "config.toml"},
    {"opencode", "XDG_CONFIG_HOME", "~/.config", "opencode/opencode.json"},
    {"opencode", "XDG_CONFIG_HOME", "~/.config", "opencode/opencode.jsonc"},
    {"aider", "HOME", "~", ".aider.conf.yml"},
};

/// Words by which such settings name a gateway, besides the names of the variables.
struct GatewaySetting {
  std::string_view preset;
  std::string_view service;
  std::string_view word;
  /// The member of a JSON object in whose value it stands, if that matters.
  std::string_view within;
};

constexpr GatewaySetting kGatewaySettings[] = {
    {"codex", "openai", "openai_base_url"},
    {"codex", "openai", "OPENAI_API_KEY"},  // As the `env_key` of a provider.
    {"aider", "openai", "openai-api-base"},
    {"opencode", "anthropic", "baseURL", R"("anthropic")"},
    {"opencode", "openai", "baseURL", R"("openai")"},
    {"opencode", "gemini", "baseURL", R"("google")"},
    {"opencode", "openrouter", "baseURL", R"("openrouter")"},
};

// A pipe is left for whoever is to read it.
std::string settingsWithoutComments(const std::string& file) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(file, missing)) return "";
  std::ifstream lines(file);
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    const std::string_view words = policy::trim(policy::withoutBom(line));
    if (!words.starts_with('#') && !words.starts_with("//")) text.append(words).push_back('\n');
  }
  return text;
}

// Past the string, comment or single byte that starts there.
size_t endOfToken(std::string_view json, size_t at) {
  const auto past = [&](std::string_view end) {
    return std::min(json.find(end, at + 2), json.size()) + end.size();
  };
  if (json.substr(at, 2) == "//") return past("\n");
  if (json.substr(at, 2) == "/*") return past("*/");
  if (json[at++] != '"') return at;
  while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  return at + 1;
}

// It may have comments and spare commas, which no parser of ours takes.
bool standsInValueOf(std::string_view member, std::string_view word, std::string_view json) {
  constexpr std::string_view kBeforeValue = ": \t\r\n/";
  for (size_t at = 0; (at = json.find(member, at)) != json.npos;) {
    size_t start = at += member.size();
    while (start < json.size() && kBeforeValue.find(json[start]) != json.npos) {
      start = endOfToken(json, start);
    }
    if (start >= json.size() || json[start] != '{') continue;
    size_t end = start + 1;
    for (int depth = 1; depth > 0 && end < json.size(); end = endOfToken(json, end)) {
      if (json[end] == '{') ++depth;
      if (json[end] == '}') --depth;
    }
    if (json.substr(start, end - start).find(word) != json.npos) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> gatewayVariables(std::string_view service, std::string_view preset) {
  std::vector<std::string> names;
  for (const GatewayVariable& it : kGatewayVariables) {
    if (it.service != service || (!it.preset.empty() && it.preset != preset)) continue;
    names.emplace_back(it.name);
  }
  return names;
}

std::string fileThatNamesGateway(std::string_view service, std::string_view preset,
                                 const RunSettings& run) {
  const std::vector<std::string> variables = gatewayVariables(service, preset);
  const auto namesVariable = [&](const std::string& text) {
    return std::ranges::any_of(variables, [&](auto& it) { return text.find(it) != text.npos; });
  };
  for (const std::string& file : run.envFiles) {
    if (namesVariable(settingsWithoutComments(file))) return file;
  }
  for (const AgentSettings& settings : kAgentSettings) {
    if (settings.preset != preset) continue;
    const char* moved = getenv(settings.variable);
    std::string file = moved != nullptr && *moved == '/' ? moved : expandHome(settings.usual);
    const std::string text = settingsWithoutComments(file.append("/").append(settings.file));
    const auto isThere = [&](const GatewaySetting& it) {
      if (it.preset != preset || it.service != service) return false;
      return it.within.empty() ? text.find(it.word) != text.npos
                               : standsInValueOf(it.within, it.word, text);
    };
    if (namesVariable(text) || std::ranges::any_of(kGatewaySettings, isThere)) return file;
  }
  return "";
}

}  // namespace supervisor
