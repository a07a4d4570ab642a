#include "fsworker/paths/dependencies.h"

#include <algorithm>

namespace fsworker {
namespace {

// Each folder in these is a package.
constexpr std::string_view kShelves[] = {
    ".pnpm-store",   "Pods",         "bower_components", "dist-packages",
    "jspm_packages", "node_modules", "site-packages",    "vendor",
};

// These have such a shelf further down.
constexpr std::string_view kEnvironments[] = {".nox", ".tox", ".venv", "__pypackages__", "venv"};

}  // namespace

bool isDependencyFolder(std::string_view name) {
  return std::ranges::count(kShelves, name) + std::ranges::count(kEnvironments, name) > 0;
}

bool isPackagesOwn(const policy::RelativePath& path) {
  const std::vector<std::string_view> names = path.components();
  return names.size() > 2 && std::any_of(names.begin(), names.end() - 2, [](std::string_view name) {
           return std::ranges::count(kShelves, name) > 0;
         });
}

}  // namespace fsworker
