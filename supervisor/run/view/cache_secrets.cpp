#include "supervisor/run/view/cache_secrets.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "supervisor/record/trees.h"
#include "supervisor/run/view/address_records.h"
#include "supervisor/run/view/user_folders.h"

namespace supervisor {
namespace {

constexpr const char* kScreen = "screen";

constexpr const char* kNpmRegistryVariables[] = {"npm_config_registry", "NPM_CONFIG_REGISTRY",
                                                 "BUN_CONFIG_REGISTRY"};

std::set<Path> hiddenEntries(const CacheKind& kind, const Path& cache) {
  std::set<Path> entries = recordsWithTokens(kind.records, cache);
  for (Path& entry : matchesBelow(cache, kind.hidden)) entries.insert(std::move(entry));
  for (const Path pattern : wordsOf(kind.hidden)) {
    const Path name = pattern.filename();
    if (name.native().find_first_of("!*[") != std::string::npos) continue;
    const std::string parent = pattern.has_parent_path() ? pattern.parent_path() : ".";
    for (const Path& folder : matchesBelow(cache, parent)) entries.insert(folder / name);
  }
  return entries;
}

}  // namespace

void makeScreen(int folder, const CacheKind& kind, const Path& cache) {
  if (*kind.hidden == '\0' && *kind.records.patterns == '\0') return;
  if (!removeTree(folder, kScreen)) throw std::runtime_error("cannot renew its layers");
  const ipc::Fd screen = makeFolders(folder, kScreen);
  Path last;
  // A folder sorts just before all that it holds.
  for (const Path& entry : hiddenEntries(kind, cache)) {
    if (!last.empty() && isWithin(entry, last)) continue;
    last = entry;
    const Path relative = entry.lexically_relative(cache);
    if (relative.has_parent_path()) makeFolders(screen.get(), relative.parent_path());
    ipc::check(mknodat(screen.get(), relative.c_str(), S_IFCHR, 0), "cannot make a whiteout");
  }
}

std::string whereTokenIsSet(const CacheKind& kind, const Path& home) {
  for (const std::string& name : wordsOf(kind.settings)) {
    const Path file = userFolder(home, name);
    if (statusOf(file) && hasTokenInAddress(readPlainFile(follow(file).end).value_or(""))) {
      return abbreviated(file, home);
    }
    if (name != ".npmrc") continue;
    for (const char* variable : kNpmRegistryVariables) {
      const char* value = getenv(variable);
      if (value != nullptr && hasTokenInAddress(value)) return variable;
    }
  }
  return "";
}

}  // namespace supervisor
