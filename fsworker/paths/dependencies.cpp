#include "fsworker/paths/dependencies.h"

#include <algorithm>
#include <functional>
#include <span>

namespace fsworker {
namespace {

// Each folder in these is a package.
constexpr std::string_view kShelves[] = {
    ".pnpm-store",   "Pods",         "bower_components", "dist-packages",
    "jspm_packages", "node_modules", "site-packages",    "vendor",
};

// These have such a shelf further down.
constexpr std::string_view kEnvironments[] = {".nox", ".tox", ".venv", "__pypackages__", "venv"};

// In a shelf, all other folders with a dot in front are those of tools.
constexpr std::string_view kInnerShelves[] = {".bun", ".deno", ".pnpm", ".store"};

// What pip, Bower and Composer put among the packages. Each names addresses.
constexpr std::string_view kReceipts[] = {".bower.json", "direct_url.json", "installed.json",
                                          "installed.php"};

// What packages install in an environment, besides their programs.
constexpr std::string_view kInstalled[] = {"include", "lib", "lib64", "libexec", "share"};

using Names = std::span<const std::string_view>;

bool isAmong(Names names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

// `below` leads from a shelf to a file.
bool isLocalOnShelf(Names below) {
  const std::string_view first = below.front();
  // A Python package may be a single file.
  if (below.size() == 1) return !first.ends_with(".py") && !first.ends_with(".so");
  if (first.starts_with('.')) return below.size() == 2 || !isAmong(kInnerShelves, first);
  // npm up to version 6 wrote the address into each package.
  const size_t depthOfTop = first.starts_with('@') ? 3 : 2;
  return first == "Local Podspecs" ||
         (below.size() == depthOfTop && below.back() == "package.json");
}

bool isLocalInEnvironment(Names below) {
  if (below.size() > 1 && below[below.size() - 2] == "bin") {
    return below.back().find("ctivate") != std::string_view::npos;
  }
  return std::ranges::none_of(below, std::bind_front(isAmong, Names(kInstalled)));
}

}  // namespace

bool isDependencyFolder(std::string_view name) {
  return isAmong(kShelves, name) || isAmong(kEnvironments, name);
}

bool isPackagesOwn(const policy::RelativePath& path) {
  const std::vector<std::string_view> names = path.components();
  for (size_t i = 0; i + 2 < names.size(); ++i) {
    if (!isAmong(kShelves, names[i])) continue;
    return !names[i + 1].starts_with('.') || isAmong(kInnerShelves, names[i + 1]);
  }
  return false;
}

bool isWrittenLocally(const policy::RelativePath& path) {
  const std::vector<std::string_view> all = path.components();
  const Names names = all;
  if (isAmong(kReceipts, path.name())) return true;
  // Bundler keeps a bare clone of each gem that comes from git.
  const bool namesRemote = path.name() == "config" || path.name() == "FETCH_HEAD";
  if (namesRemote && isAmong(names, "bundler")) return true;
  bool isOnShelf = false;
  for (size_t i = 0; i + 1 < names.size(); ++i) {
    // A package may have a `vendor` of its own, but not such a one.
    const bool isShelf = isOnShelf ? names[i] == "node_modules" : isAmong(kShelves, names[i]);
    if (isShelf && isLocalOnShelf(names.subspan(i + 1))) return true;
    isOnShelf |= isShelf;
  }
  const auto environment = std::ranges::find_first_of(names, kEnvironments);
  return !isOnShelf && isLocalInEnvironment({environment, names.end()});
}

}  // namespace fsworker
