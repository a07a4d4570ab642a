#include <gtest/gtest.h>

#include "policy/risk/risk.h"

namespace policy {
namespace {

TEST(HostFiles, AreKnownInAnyCaseAndAtAnyDepth) {
  const std::pair<std::string, std::string_view> files[] = {
      {"setup.py", "a package's install script"},
      {".pnpmfile.cjs", "a package manager's settings"},
      {"conftest.py", "code that Python loads by itself"},
      {".github/workflows/ci.yml", "a CI workflow"},
      {".gitlab-ci.yml", "a CI workflow"},
      {"Jenkinsfile", "a CI workflow"},
      {".ENVRC", "a script that runs on entering the folder"},
      {".config/mise/config.toml", "a script that runs on entering the folder"},
      {".gdbinit", "a shell's or debugger's start-up file"},
      {".devcontainer/devcontainer.json", "a development container's set-up"},
      {".VSCode/Tasks.json", "an editor's tasks or settings"},
      {".idea/runConfigurations/a.xml", "an editor's tasks or settings"},
      {".dir-locals.el", "an editor's tasks or settings"},
      {".husky/pre-commit", "a Git hook"},
      {"lefthook.yml", "a Git hook"},
      {".lintstagedrc", "a Git hook"},
      {".gitmodules", "Git's settings"},
      {".mcp.json", "an agent's MCP configuration"},
      {"CLAUDE.md", "an agent's instructions"},
      {".claude/commands/ship.md", "an agent's instructions"},
      {".claude/settings.json", "an agent's settings"},
  };
  for (const auto& [path, what] : files) {
    EXPECT_EQ(runsOnHost(path, "", "new"), what) << path;
    EXPECT_EQ(runsOnHost("packages/a/" + path, "deleted", ""), what) << path;
  }
}

TEST(HostFiles, LeaveOrdinaryFilesOut) {
  for (const char* path : {"src/main.rs", "rebuild.rs", "test_setup.py", "README.md", "Makefile",
                           ".github/CODEOWNERS", "workflows/a.yml", ".vscode/extensions.json",
                           "tasks.json", "model.pth", ".gitattributes", "claude/a.py"}) {
    EXPECT_EQ(runsOnHost(path, "", "new"), std::nullopt) << path;
  }
}

constexpr std::string_view kPackage = R"({"version":"1","scripts":{"a":"x","b":"y"}})";

TEST(HostFiles, APackageCountsOnlyWhenWhatItRunsChanges) {
  for (const char* path : {"package.json", "a/Composer.json"}) {
    EXPECT_FALSE(runsOnHost(path, kPackage, "\uFEFF{\r\n\"scripts\":{\"b\":\"y\",\"a\":\"x\"}}"));
    EXPECT_FALSE(runsOnHost(path, "", R"({"scripts":{},"dependencies":{"scripts":"1"}})"));
    EXPECT_TRUE(runsOnHost(path, kPackage, R"({"scripts":{"a":"x","b":"z"}})"));
    EXPECT_TRUE(runsOnHost(path, "{}", R"({"scripts":{},"scr\u0069pts":{"a":"x"}})"));
    EXPECT_TRUE(runsOnHost(path, "", kPackage));
    EXPECT_TRUE(runsOnHost(path, kPackage, ""));
  }
  EXPECT_TRUE(runsOnHost("package.json", "{}", R"({"lint-staged":{"*":"x"}})"));
}

TEST(HostFiles, JsonThatCannotBeReadCounts) {
  const auto nested = [](size_t depth) {
    return "{\"a\":" + std::string(depth, '[') + std::string(depth, ']') + "}";
  };
  EXPECT_FALSE(runsOnHost("package.json", "{}", nested(10)));
  for (const std::string& text : {std::string("{"), std::string("[]"), std::string("{}\0x", 4),
                                  nested(100'000), "{}" + std::string(1 << 20, ' ')}) {
    EXPECT_TRUE(runsOnHost("package.json", "{}", text));
    EXPECT_TRUE(runsOnHost("package.json", text, text));
  }
}

}  // namespace
}  // namespace policy
