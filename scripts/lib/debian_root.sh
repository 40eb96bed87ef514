#!/usr/bin/env bash
# As root: makes a minimal Debian 12 in the folder $1, from the mirrors that this machine's apt uses.
set -euo pipefail

target=$1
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
extra=()
[[ $sources != *https://* ]] || extra=(--include=ca-certificates)
# Whatever debootstrap mounts ends with its namespace.
http_proxy=$proxy unshare --mount debootstrap --variant=minbase "${extra[@]}" bookworm "$target" "$mirror"

echo "$sources" >"$target/etc/apt/sources.list"
apt-config dump --no-empty Acquire::http Acquire::https Acquire::Check-Date Acquire::Check-Valid-Until \
  >"$target/etc/apt/apt.conf.d/50host"
cp -L /etc/hosts /etc/resolv.conf "$target/etc/"
rm -f "$target"/var/cache/apt/archives/*.deb
