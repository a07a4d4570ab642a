#!/usr/bin/env bash
# Clones a git URL into a scratch folder, builds and installs it there, and runs the main jobs.
set -euo pipefail

url=${1:?usage: from_source.sh GIT_URL}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git clone --quiet "$url" "$work/clone"
"$work/clone/dev" build
meson install -C "$work/clone/build" --no-rebuild --quiet --destdir "$work/root"
# What is installed must not lean on the build.
rm -rf "$work/clone/build"
PATH=$work/root/usr/local/bin:$PATH "$work/clone/tests/package/main_job.sh"
