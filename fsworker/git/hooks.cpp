#include "fsworker/git/hooks.h"

#include <fmt/core.h>

#include "fsworker/git/carried.h"
#include "policy/stand_in.h"

namespace fsworker::git {
namespace {

namespace fs = std::filesystem;

// Git hashes a file that is from the same second as the index, and a twin would not match.
constexpr const char* kIndexHook = R"hook(#!/bin/sh
index=$(git rev-parse --git-path index)
if xargs -0 stat -c %Y -- <"${0%/*}/../info/replaced" 2>/dev/null |
  grep -qx "$(stat -c %Y "$index" 2>/dev/null)"; then
  sleep 1
  touch -c "$index"
fi
)hook";

constexpr const char* kPushHook = R"hook(#!/bin/sh
standIn='{}' usesLfs={} store=$(git rev-parse --git-common-dir)/lfs/objects
pushed() {{
  git rev-list --objects --no-object-names --ignore-missing "$ours" --not "$theirs" --remotes |
    git cat-file --batch
}}
inLfs() (
  cd "$store" 2>/dev/null &&
    pushed | LC_ALL=C sed -nE 's|^oid sha256:((..)(..)[0-9a-f]+)$|\2/\3/\1|p' |
    xargs -r grep -alsE "$standIn" -- | grep -q .
)
refs=$(cat)
echo "$refs" | while read -r _ ours _ theirs; do
  case $ours in *[!0]*) ;; *) continue ;; esac
  if pushed | grep -aqE "$standIn" || inLfs; then
    echo "jailbox: a commit holds a stand-in, so nothing was pushed" >&2
    exit 1
  fi
done || exit 1
if $usesLfs || [ -d "$store" ]; then echo "$refs" | git lfs pre-push "$@"; fi
)hook";

// With --local, git reads no included file, and so gives the project's own setting.
constexpr const char* kJoiningHook = R"hook(#!/bin/sh
name=${0##*/}
usual=$(git rev-parse --git-common-dir)/hooks/$name
chosen=$(git config --local --type=path core.hooksPath)/$name || chosen=$usual
[ "$chosen" -ef "$usual" ] || case $name in
  post-index-change) [ ! -x "$usual" ] || "$usual" "$@" ;;
  pre-push)
    refs=$(cat)
    for hook in "$usual" "$chosen"; do
      [ ! -x "$hook" ] || { [ -z "$refs" ] || printf '%s\n' "$refs"; } | "$hook" "$@" || exit
    done
    exit 0
    ;;
esac
[ ! -x "$chosen" ] || exec "$chosen" "$@"
)hook";

// Those of githooks(5) that are not a server's, or Perforce's.
// clang-format off
constexpr const char* kHookNames[] = {
    "applypatch-msg", "commit-msg", "post-applypatch", "post-checkout", "post-commit",
    "post-index-change", "post-merge", "post-rewrite", "pre-applypatch", "pre-auto-gc",
    "pre-commit", "pre-merge-commit", "pre-push", "pre-rebase", "prepare-commit-msg",
    "reference-transaction", "sendemail-validate",
};
// clang-format on

}  // namespace

void addHooks(Offer& offer, const std::string& twinnedPaths, bool usesLfs) {
  offer.files["hooks/pre-push"] =
      fmt::format(fmt::runtime(kPushHook), policy::kStandInPattern, usesLfs);
  if (twinnedPaths.empty()) return;
  offer.files["hooks/post-index-change"] = kIndexHook;
  offer.files["info/replaced"] = twinnedPaths;
}

void joinHooks(const Site& site, const Repository& repository, std::string_view tracked,
               Offer& offer) {
  // Not for every project, since pre-commit refuses to install itself under the setting. Husky
  // makes it when packages are installed, which may be during the run.
  if (!offer.settings.contains("core.hookspath") && tracked.find(".husky/") == tracked.npos) return;
  const Path folder = site.offered(repository.name) / "hooks";
  const Path inside = site.offeredInside(repository.name) / "hooks";
  // Git puts a setting in its section, which comes before this one. So the included one wins.
  offer.settings["include.path"] = {inside / "config"};
  const std::string config = configText({{"core.hookspath", {inside}}});
  if (readText(folder / "config") == config && readText(folder / kHookNames[0]) == kJoiningHook) {
    return;
  }
  fs::remove(folder / "config");
  for (const char* name : kHookNames) {
    writeText(folder / name, kJoiningHook);
    fs::permissions(folder / name, fs::perms::owner_exec, fs::perm_options::add);
  }
  writeText(folder / "config", config);
}

}  // namespace fsworker::git
