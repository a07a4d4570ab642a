#include <algorithm>

#include "policy/scan/ascii.h"
#include "supervisor/settings/preset.h"

namespace supervisor {
namespace {

using File = Preset::File;

// Such an entry names a server whose settings opencode obeys. An escape could spell the word.
bool lacksRemoteSettings(std::string_view json) {
  return json.find("wellknown") == json.npos && json.find("\\u") == json.npos;
}

// Aider loads the file into its environment, where a variable can set any of its options.
bool holdsOnlyRouterKeys(std::string_view text) {
  constexpr std::string_view kStart = "OPENROUTER_API_KEY=";
  constexpr auto kInKey = policy::secret::kAlnum.with("-_\"");
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!line.starts_with(kStart) || !std::ranges::all_of(line.substr(kStart.size()), kInKey)) {
      return false;
    }
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return true;
}

Preset claudeCode() {
  return {
      .name = "claude",
      .title = "Claude Code",
      .command = {"claude"},
      .install = "npm install -g @anthropic-ai/claude-code",
      .search = {"~/.claude/local"},
      .needs = {"~/.claude/local"},
      .settings = {".claude/settings.json", ".claude/keybindings.json", ".claude/CLAUDE.md",
                   ".claude/rules", ".claude/skills", ".claude/commands", ".claude/agents",
                   ".claude/hooks", ".claude/output-styles"},
      .logins = {".claude/.credentials.json"},
      .credentials = {"anthropic", "anthropic-token", "claude"},
      .hosts = {"api.anthropic.com:443", "claude.ai:443", "platform.claude.com:443"},
      .env = {"DISABLE_AUTOUPDATER=1", "ANTHROPIC_MODEL",
              "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY"},
      .unattendedArgs = {"--dangerously-skip-permissions",
                         R"(--settings={"skipDangerousModePermissionPrompt":true,)"
                         R"("sandbox":{"enabled":false}})"},
      // The first skips the question of trust in the folder, and the second lets root go on.
      .unattendedEnv = {"CLAUDE_CODE_SANDBOXED=1", "IS_SANDBOX=1"},
      .overriddenBy = {"--permission-mode"},
      // Without it, each new project asks for a login again, and whether to use the stand-in, which
      // it knows by its last 20 characters.
      .files = {{File::Always, ".claude.json",
                 R"({"hasCompletedOnboarding":true,)"
                 R"("customApiKeyResponses":{"approved":["credential_anthropic"]}})"}},
  };
}

Preset codex() {
  return {
      .name = "codex",
      .title = "Codex",
      .command = {"codex"},
      .install = "npm install -g @openai/codex",
      .needs = {"~/.codex/packages"},
      .settings = {".codex/config.toml", ".codex/hooks.json", ".codex/AGENTS.md",
                   ".codex/AGENTS.override.md", ".codex/prompts", ".codex/rules", ".codex/skills",
                   ".agents/skills"},
      .logins = {".codex/auth.json"},
      .accountMembers = {"/OPENAI_API_KEY", "/tokens/account_id"},
      .loginPort = 1455,
      .credentials = {"openai"},
      .hosts = {"api.openai.com:443", "auth.openai.com:443", "chatgpt.com:443"},
      .unattendedArgs = {"--dangerously-bypass-approvals-and-sandbox"},
      .overriddenBy = {"--ask-for-approval", "-a", "--sandbox", "-s", "--full-auto", "--yolo"},
      // The user's own settings win over these. Its terminal takes a key from a variable only for a
      // provider that names that variable.
      .files = {{File::WithKey, "/etc/codex/config.toml",
                 "model_provider = 'jailbox'\n"
                 "[model_providers.jailbox]\n"
                 "name = 'OpenAI'\n"
                 "base_url = {openai_url}\n"
                 "env_key = 'OPENAI_API_KEY'\n"},
                {File::Unattended, "/etc/codex/config.toml",
                 "[projects.{project}]\ntrust_level = 'trusted'\n"}},
  };
}

Preset geminiCli() {
  return {
      .name = "gemini",
      .title = "Gemini CLI",
      .command = {"gemini"},
      .install = "npm install -g @google/gemini-cli",
      .settings = {".gemini/settings.json", ".gemini/keybindings.json", ".gemini/GEMINI.md",
                   ".gemini/commands", ".gemini/skills", ".gemini/agents", ".gemini/policies",
                   ".agents/skills"},
      .logins = {".gemini/oauth_creds.json"},
      .accountMembers = {"/refresh_token"},
      .credentials = {"gemini"},
      .hosts = {"generativelanguage.googleapis.com:443", "cloudcode-pa.googleapis.com:443",
                "oauth2.googleapis.com:443", "www.googleapis.com:443"},
      .env = {"NO_BROWSER=true", "GEMINI_MODEL", "GOOGLE_CLOUD_PROJECT"},
      .unattendedArgs = {"--approval-mode=yolo"},
      .unattendedEnv = {"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_SANDBOX=false"},
      .overriddenBy = {"--yolo", "-y"},
      .otherSubcommands = {"extension", "extensions", "gemma", "hook", "hooks", "mcp", "skill",
                           "skills"},
      // Without it, each new project asks how to log in.
      .files = {{File::WithKey, ".gemini/settings.json",
                 R"({"security":{"auth":{"selectedType":"gemini-api-key"}}})"},
                {File::WithLoginOnly, ".gemini/settings.json",
                 R"({"security":{"auth":{"selectedType":"oauth-personal"}}})"}},
  };
}

Preset opencode() {
  return {
      .name = "opencode",
      .title = "opencode",
      .command = {"opencode"},
      .install = "npm install -g opencode-ai",
      .search = {"~/.opencode/bin"},
      .settings = {".config/opencode/opencode.json", ".config/opencode/opencode.jsonc",
                   ".config/opencode/tui.json", ".config/opencode/AGENTS.md",
                   ".config/opencode/agent", ".config/opencode/agents", ".config/opencode/command",
                   ".config/opencode/commands", ".config/opencode/skill", ".config/opencode/skills",
                   ".config/opencode/plugin", ".config/opencode/plugins", ".config/opencode/themes",
                   ".claude/CLAUDE.md", ".claude/skills", ".agents/skills"},
      .logins = {".local/share/opencode/auth.json"},
      .isMereLogin = lacksRemoteSettings,
      .accountMembers = {"/*/type", "/*/key", "/*/accountId"},
      .credentials = {"anthropic", "openai", "gemini", "openrouter"},
      .hosts = {"opencode.ai:443", "*.opencode.ai:443", "models.dev:443"},
      .env = {"OPENCODE_DISABLE_AUTOUPDATE=1"},
      .unattendedArgs = {"--auto"},
      .workingSubcommands = {"run"},
      .otherSubcommands = {"acp",   "agent",     "attach",  "auth",      "completion", "db",
                           "debug", "export",    "github",  "import",    "mcp",        "models",
                           "plug",  "plugin",    "pr",      "providers", "serve",      "session",
                           "stats", "uninstall", "upgrade", "web"},
  };
}

Preset aider() {
  return {
      .name = "aider",
      .title = "Aider",
      .command = {"aider"},
      .install = "uv tool install aider-chat",
      .settings = {".aider.conf.yml", ".aider.model.settings.yml", ".aider.model.metadata.json"},
      .logins = {".aider/oauth-keys.env"},
      .isMereLogin = holdsOnlyRouterKeys,
      .accountMembers = {"*"},
      .credentials = {"anthropic", "openai", "gemini", "openrouter"},
      .env = {"AIDER_CHECK_UPDATE=false", "AIDER_MODEL"},
      .unattendedArgs = {"--yes-always"},
  };
}

}  // namespace

std::span<const Preset> builtInPresets() {
  static const Preset presets[] = {claudeCode(), codex(), geminiCli(), opencode(), aider()};
  return presets;
}

}  // namespace supervisor
