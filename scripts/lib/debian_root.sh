#!/usr/bin/env bash
# As root: makes a minimal Debian in a folder, from the mirrors that this machine's apt uses.
# Usage: debian_root.sh FOLDER [RELEASE [PACKAGE...]], where RELEASE is bookworm unless given.
set -euo pipefail

target=$1 release=${2:-bookworm} packages=("${@:3}")
# shellcheck disable=SC2016 # These are apt's variables.
sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' |
  awk '$3 ~ /^bookworm(-updates|-security)?$/' | sort -u)
mirror=$(awk '$3 == "bookworm" { print $2; exit }' <<<"$sources")
if [[ -z $mirror ]]; then
  echo "apt has no source for Debian 12 (bookworm) here, or needs an 'apt-get update'." >&2
  exit 1
fi

proxy=${http_proxy:-}
eval "$(apt-config shell proxy Acquire::http::Proxy)"
[[ $sources != *https://* ]] || packages+=(ca-certificates)
extra=()
((${#packages[@]} == 0)) || extra=(--include="$(IFS=, && echo "${packages[*]}")")
# Whatever debootstrap mounts ends with its namespace.
http_proxy=$proxy unshare --mount debootstrap --variant=minbase "${extra[@]}" "$release" "$target" "$mirror"

echo "${sources//bookworm/$release}" >"$target/etc/apt/sources.list"
apt-config dump --no-empty Acquire::http Acquire::https Acquire::Check-Date Acquire::Check-Valid-Until \
  >"$target/etc/apt/apt.conf.d/50host"
cp -L /etc/hosts /etc/resolv.conf "$target/etc/"
rm -f "$target"/var/cache/apt/archives/*.deb
