#include "policy/risk/host_files.h"

#include <nlohmann/json.hpp>

#include "policy/glob.h"
#include "policy/letter_case.h"
#include "policy/risk/risk.h"
#include "policy/risk/words.h"
#include "policy/text.h"

namespace policy {
namespace {

using Json = nlohmann::json;

constexpr int kMaxJsonDepth = 64;
constexpr size_t kMaxJsonBytes = 1 << 20;

constexpr std::string_view kAgentInstructions = "an agent's instructions";

struct HostFile {
  std::string_view what;
  /// Globs in lower case, which match at any depth.
  std::string_view names;
  /// For a JSON file of which only a part is run, the top-level members that are.
  std::string_view members = {};
};

// The first row that matches decides.
constexpr HostFile kHostFiles[] = {
    {"a package's scripts", "package.json",
     "scripts gypfile packageManager pnpm dependenciesMeta trustedDependencies husky lint-staged "
     "nano-staged simple-git-hooks pre-commit gitHooks config"},
    {"a package's scripts", "composer.json", "scripts config extra"},
    {"a package's install script",
     "setup.py build.rs binding.gyp extconf.rb *.gemspec hatch_build.py pdm_build.py "
     "package.{yaml,json5}"},
    {"a package manager's settings",
     ".pnpmfile.{cjs,mjs} pnpmfile.js .npmrc .yarnrc .yarnrc.yml .yarn/{plugins,releases}/** "
     ".pnp.cjs bunfig.toml .cargo/config .cargo/config.toml .mvn/{extensions.xml,jvm.config} "
     "{.mvn,gradle}/wrapper/** directory.build.{props,targets}"},
    {"code that Python loads by itself",
     "conftest.py sitecustomize.py usercustomize.py site-packages/*.pth"},
    {"a CI workflow",
     ".{github,gitea,forgejo}/{workflows,actions}/** action.{yml,yaml} *.gitlab-ci.{yml,yaml} "
     ".gitlab/ci/** .{circleci,buildkite,woodpecker,semaphore,teamcity,tekton,builds}/** "
     ".{travis,drone,woodpecker,cirrus,appveyor,readthedocs,build}.{yml,yaml} jenkinsfile "
     "jenkinsfile.* *.jenkinsfile {azure-pipelines*,.azure-pipelines*}.{yml,yaml} "
     ".azure-pipelines/** {bitbucket-pipelines,appveyor,cloudbuild,buildspec}.{yml,yaml}"},
    {"a script that runs on entering the folder",
     ".envrc .envrc.* .autoenv .autoenv.zsh .rvmrc {mise,.mise,.rtx}.toml {mise,.mise}.*.toml "
     "{mise,.mise}/{config*.toml,conf.d/**,tasks/**} {mise-tasks,.mise-tasks}/** "
     "{flake,shell,devenv}.nix devbox.json"},
    {"a shell's or debugger's start-up file",
     ".{bashrc,bash_profile,bash_login,profile,zshrc,zshenv,zprofile,gdbinit,lldbinit,rprofile}"},
    {"a development container's set-up", ".devcontainer/** .devcontainer.json .gitpod.yml"},
    {"an editor's tasks or settings",
     ".vscode/{tasks,settings,launch}.json *.code-workspace .run/*.xml "
     ".idea/{runconfigurations,tools}/** .idea/{workspace,watchertasks,startuptasks}.xml .zed/** "
     ".helix/** .nvim.lua .lazy.lua .{nvimrc,exrc,vimrc,lvimrc} .dir-locals{,-2}.el "
     "*.sublime-project .ycm_extra_conf.py"},
    {"a Git hook",
     ".{husky,githooks,git-hooks,lefthook,lefthook-local}/** .git/hooks/** .huskyrc{,.*} "
     "husky.config.* .pre-commit-config.{yaml,yml} {,.}lefthook{,-local}.* .lintstagedrc{,.*} "
     "lint-staged.config.* {,.}simple-git-hooks.* .overcommit.yml"},
    {"Git's settings", ".gitmodules .gitconfig .git/config .lfsconfig"},
    {"an agent's MCP configuration", "{,.}mcp.json mcp_{config,settings}.json"},
    {kAgentInstructions,
     "{agent,agents,claude,gemini,qwen}.md {agents.override,claude.local}.md skill.md "
     ".{cursor,windsurf,cline,roo}rules .goosehints .rules .clinerules/** "
     ".github/copilot-instructions.md .github/{instructions,prompts,agents,chatmodes}/** "
     ".{claude,cursor,codex,gemini,windsurf,roo,kiro,continue,agents}/**/*.{md,mdc,txt}"},
    {"an agent's settings",
     ".{claude,cursor,codex,gemini,windsurf,roo,kiro,continue,agents}/** "
     ".{amazonq,opencode,qwen,junie,claude-plugin}/** .claude.json .roomodes .aider.conf.yml "
     "opencode.{json,jsonc}"},
};

std::vector<Glob> compileNames() {
  std::vector<Glob> globs;
  for (const HostFile& row : kHostFiles) {
    std::optional<Glob> glob;
    for (const std::string_view name : splitWords(row.names)) {
      const std::string pattern = std::string("**/").append(name);
      if (glob) {
        glob->add(pattern, {});
      } else {
        glob.emplace(pattern, Glob::Options{});
      }
    }
    globs.push_back(std::move(*glob));
  }
  return globs;
}

const HostFile* findRow(std::string_view path) {
  static const std::vector<Glob> globs = compileNames();
  const std::string lower = lowerCase(path);
  for (size_t row = 0; row < globs.size(); ++row) {
    if (globs[row].matches(lower)) return &kHostFiles[row];
  }
  return nullptr;
}

/// Nothing, if the text is not an object within the limits.
std::optional<Json> pickMembers(std::string_view text, std::string_view members) {
  Json picked = Json::object();
  if (trim(text).empty()) return picked;
  // The parser would stop at a NUL, and so miss whatever another one reads after it.
  if (text.size() > kMaxJsonBytes || text.find('\0') != std::string_view::npos) return std::nullopt;
  bool tooDeep = false;
  const auto keep = [&](int depth, Json::parse_event_t event, const Json& value) {
    tooDeep = tooDeep || depth > kMaxJsonDepth;
    const bool isMember = depth == 1 && event == Json::parse_event_t::key;
    return !tooDeep && (!isMember || listsWord(members, value.get_ref<const std::string&>()));
  };
  const Json whole = Json::parse(text, keep, /*allow_exceptions=*/false);
  if (tooDeep || !whole.is_object()) return std::nullopt;
  for (const auto& [name, value] : whole.items()) {
    if (!value.is_discarded() && !value.empty()) picked[name] = value;
  }
  return picked;
}

}  // namespace

bool instructsAgents(std::string_view path) {
  const HostFile* row = findRow(path);
  return row != nullptr && row->what == kAgentInstructions;
}

std::optional<std::string_view> runsOnHost(std::string_view path, std::string_view before,
                                           std::string_view after) {
  const HostFile* row = findRow(path);
  if (row == nullptr) return std::nullopt;
  if (!row->members.empty()) {
    const std::optional<Json> old = pickMembers(before, row->members);
    if (old && old == pickMembers(after, row->members)) return std::nullopt;
  }
  return row->what;
}

}  // namespace policy
