#include "supervisor/run/view/cache_table.h"

namespace supervisor {
namespace {

// Only packages. An address that one came from may hold a token, so the records of those are
// hidden. Missing on purpose, as they keep such a record beside each package: pip, Yarn 1 and
// NuGet. So are the caches of compilers, which hold the user's other projects.
constexpr CacheKind kCacheKinds[] = {
    {"npm",
     ".npm/_cacache",
     "",
     "npm_config_cache",
     "_cacache",
     "* !content-v2 index-v5",
     ".npmrc",
     {"content-v2/*/*/*/*", AddressRecords::NpmContent, "tmp"}},
    {"pnpm", ".cache/pnpm", "", "", "",
     "* !v[0-9]* v[0-9]*/* !metadata* metadata*/* v[0-9]*/metadata*/* !*registry.npmjs.org dlx"},
    {"Yarn", ".yarn/berry/cache"},
    {"Corepack", ".cache/node/corepack", "COREPACK_HOME"},
    {"Bun", ".bun/install/cache", "BUN_INSTALL_CACHE_DIR", "BUN_INSTALL", "install/cache",
     "*.npm *.git", ".bunfig.toml .config/.bunfig.toml .npmrc"},
    {"uv", ".cache/uv", "UV_CACHE_DIR", "", "",
     "* .tmp* !archive-v* !sdists-v* !simple-v* !wheels-v* sdists-v*/* simple-v*/* wheels-v*/* "
     "!pypi "
     "git-v0 sdists-v*/index sdists-v*/url simple-v*/index wheels-v*/index wheels-v*/url"},
    {"Cargo", ".cargo/registry", "", "CARGO_HOME", "registry",
     "cache/* index/* src/* !index.crates.io-* !github.com-1ecc6299db9ec823"},
    {"Cargo", ".cargo/git", "", "CARGO_HOME", "git", "db/*/FETCH_HEAD"},
    {"Go", "go/pkg/mod", "GOMODCACHE", "GOPATH", "pkg/mod", "cache/vcs"},
    {"Maven",
     ".m2/repository",
     "",
     "",
     "",
     "",
     ".m2/settings.xml",
     {"**/*.@(lastUpdated|properties)"}},
    {"Gradle", ".gradle/caches/modules-2", "", "GRADLE_USER_HOME", "caches/modules-2",
     "metadata-*/resource-at-url.bin"},
    {"Gradle", ".gradle/wrapper/dists", "", "GRADLE_USER_HOME", "wrapper/dists"},
    {"Composer", ".cache/composer/files", "", "COMPOSER_CACHE_DIR", "files"},
};

// The rest is named after addresses, or after the user's other projects.
constexpr CacheKind kPnpmStore = {
    .name = "pnpm",
    .usual = "pnpm-store",
    .hidden =
        "* .?* !v[0-9] !v[0-9][0-9] v[0-9]*/* !files !index !index.db* !links v[0-9]*/projects",
    .records = {"v[0-9]*/index.db*", AddressRecords::PnpmIndex}};

}  // namespace

std::span<const CacheKind> knownCaches() {
  return kCacheKinds;
}

const CacheKind& pnpmStoreKind() {
  return kPnpmStore;
}

}  // namespace supervisor
