#include <algorithm>
#include <deque>
#include <set>

#include "fsworker/git/review.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;

constexpr const char* kIncluded = "your git reads its settings from it";
constexpr const char* kHook = "your git runs it as a hook";
constexpr const char* kGitFolder = "your git keeps its repository there";

// The keys whose values are commands.
constexpr const char* kCommandKeys[] = {
    "*command",     "*cmd",
    "*editor",      "*.fsmonitor",
    "*.pager",      "*.askpass",
    "*.external",   "*.textconv",
    "*.driver",     "*.clean",
    "*.smudge",     "*.process",
    "*.helper",     "*.program",
    "*.difffilter", "*.gitproxy",
    "*.uploadpack", "*.receivepack",
    "*.tunnel",     "pager.*",
    "*tool.*.path", "browser.*.path",
    "man.*.path",   "lfs.*.path",
    "*hook",        "sendemail.*smtpserver",
};

bool isCommand(const Config::Setting& setting) {
  if (fits(setting.key, "alias.*") || fits(setting.key, "submodule.*")) {
    return setting.value.starts_with('!');
  }
  return std::ranges::any_of(kCommandKeys, [&](auto key) { return fits(setting.key, key); });
}

// The words that could be paths, and the whole, which may be one with spaces.
Words wordsOf(std::string command) {
  Words words = {command};
  const auto parts = [](char c) {
    return std::string_view("\t\n!\"';&|()<>=`").find(c) != std::string::npos;
  };
  std::ranges::replace_if(command, parts, ' ');
  for (const std::string_view word : split(command, ' ')) words.emplace_back(word);
  std::erase(words, "");
  return words;
}

// If it is none, git runs nothing for it either.
bool isRepository(const Site& site, const Path& workTree) try {
  site.git.run({"rev-parse", "--resolve-git-dir", workTree / ".git"});
  return true;
} catch (const Refused&) {
  return false;
}

class Finder {
 public:
  explicit Finder(const Site& site) : site_(site) {}

  void addRepository(const Repository& repository) {
    add(repository.folder, kGitFolder);
    add(repository.common, kGitFolder);
    addHooks(repository.common / "hooks");
    addConfig(repository.config, repository.workTree);
  }

  /// Commands and hooks are found from `base`.
  void addConfig(const Config& config, const Path& base) {
    for (const Config::Setting& it : config.settings()) {
      if (listed_.insert(it.file).second) add(it.file, kIncluded);
      if (it.value.empty()) continue;
      if (it.key == "include.path" || fits(it.key, "includeif.*.path")) {
        addIncluded(it.file.parent_path() / pathOf(site_.git, it.value), base);
      } else if (it.key == "core.hookspath") {
        addHooks(base / pathOf(site_.git, it.value));
      } else if (it.key == "init.templatedir") {
        add(base / pathOf(site_.git, it.value), kHook);
      } else if (isCommand(it)) {
        addCommand(it, base);
      }
    }
  }

  std::map<std::string, std::string> found;

 private:
  // Whatever its condition, which may hold on another day or branch.
  void addIncluded(const Path& file, const Path& base) {
    const Path real = add(file, kIncluded);
    if (!followed_.emplace(real, base).second || !fs::is_regular_file(real, ignored_)) return;
    addConfig(Config(site_.git, {"--no-includes", "--file", file}), base);
  }

  void addHooks(const Path& folder) {
    const Path real = add(folder, kHook);
    // Husky's hooks, in .husky/_, only call those of the same name one level up.
    if (real.filename() == "_") add(real.parent_path(), kHook);
    for (const fs::directory_entry& hook : fs::directory_iterator(real, ignored_)) {
      if (hook.is_symlink()) add(hook, kHook);
    }
  }

  void addCommand(const Config::Setting& setting, const Path& base) {
    for (const std::string& word : wordsOf(setting.value)) {
      const Path file = word.starts_with("~/")       ? site_.home / word.substr(2)
                        : word.starts_with("$HOME/") ? site_.home / word.substr(6)
                                                     : base / word;
      const fs::file_status status = fs::status(file, ignored_);
      if (fs::is_regular_file(status) || (!fs::exists(status) && word.find('/') != word.npos)) {
        add(file, "your git runs it, for " + setting.key);
      }
    }
  }

  // With each link on the way, since a change to one leads git elsewhere. Returns where it ends.
  Path add(const Path& path, const std::string& what) {
    std::deque<Path> left(path.begin(), path.end());
    Path reached;
    for (int links = 0; !left.empty() && links < kMaxLinks;) {
      const Path name = left.front();
      left.pop_front();
      if (name.empty() || name == ".") continue;
      reached = name == ".." ? reached.parent_path() : reached / name;
      const Path target = fs::read_symlink(reached, ignored_);
      if (target.empty()) continue;
      record(reached, what);
      reached = reached.parent_path();
      left.insert(left.begin(), target.begin(), target.end());
      ++links;
    }
    record(reached, what);
    return reached;
  }

  void record(const Path& path, const std::string& what) {
    if (!isWithin(path, site_.project)) return;
    found.emplace(path == site_.project ? Path() : path.lexically_relative(site_.project), what);
  }

  const Site& site_;
  std::set<Path> listed_;
  std::set<std::pair<Path, Path>> followed_;
  std::error_code ignored_;
};

}  // namespace

std::map<std::string, std::string> hostFiles(const Site& site, const Repository* top,
                                             const Config& config) {
  Finder finder(site);
  Words names = site.roster();
  // Also one that the stage was not given, or that is newer than the stage.
  if (std::ranges::count(names, "") == 0) names.emplace_back();
  bool hasTop = top != nullptr;
  if (hasTop) finder.addRepository(*top);
  for (const std::string& name : names) {
    if (name.empty() && hasTop) continue;
    const std::optional<Path> workTree =
        name.empty() ? Repository::findTop(site) : site.project / name;
    if (!workTree || !isRepository(site, *workTree)) continue;
    finder.addRepository(Repository::open(site, name));
    hasTop |= name.empty();
  }
  if (!hasTop) finder.addConfig(config, site.project);
  return std::move(finder.found);
}

}  // namespace fsworker::git
