#!/usr/bin/env bash
# Installs a .deb in a new minimal system of this machine's release, runs the main jobs there as
# root and as an ordinary user, and purges it. Needs root and debootstrap.
set -euo pipefail

usage='usage: clean_system.sh DEB MIRROR [APT_OPTION...]'
deb=$(realpath "${1:?$usage}")
mirror=${2:?$usage}
here=$(dirname "$(readlink -f "$0")")

enter() { "$here/in_tree.sh" "$tree" "$@"; }

tree=$(mktemp -d)
trap 'rm -rf --one-file-system "$tree"' EXIT
chmod 755 "$tree"
# shellcheck source=/dev/null
. /etc/os-release
components=main
[[ $ID != ubuntu ]] || components+=,universe
unshare --mount debootstrap --variant=minbase --components="$components" \
  "$VERSION_CODENAME" "$tree" "$mirror"
cp /etc/hosts "$tree/etc"
install -m 644 "$deb" "$tree/opt/jailbox.deb"
install -m 755 "$here/main_job.sh" "$tree/opt"

enter apt-get update -qq
enter apt-get install -y -qq "${@:3}" /opt/jailbox.deb
enter useradd buyer
enter /opt/main_job.sh
enter runuser -u buyer /opt/main_job.sh
enter apt-get purge -y -qq jailbox

# systemd's helper keeps notes of its own below /var.
left=$(find "$tree/etc" "$tree/usr" -name '*jailbox*')
[[ ! $left ]] || { echo "purging left $left" >&2 && exit 1; }
echo "the package installs, works and purges"
