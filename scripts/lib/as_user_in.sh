#!/usr/bin/env bash
# As root: runs a command as an ordinary user who sees nothing but the folder ROOT.
# Usage: as_user_in.sh ROOT COMMAND...
set -euo pipefail

if [[ $1 != --unshared ]]; then
  # So the mounts below end with the command.
  exec unshare --mount bash "$0" --unshared "$@"
fi
target=$2
shift 2

mkdir -p "$target"/{dev,etc/ssl/certs,proc}
install -d -m 1777 "$target/tmp"
install -d -o 1000 -g 1000 "$target/home/user"
grep -qs '^user:' "$target/etc/passwd" ||
  echo 'user:x:1000:1000::/home/user:/bin/sh' >>"$target/etc/passwd"
mount -t proc proc "$target/proc"
mount --rbind /dev "$target/dev"
# With this machine's authorities, which a company's package mirror may need.
authorities=/etc/ssl/certs/ca-certificates.crt
cp "$authorities" "$target$authorities"

exec env -i HOME=/home/user PATH=/usr/bin:/bin LANG=C.UTF-8 SSL_CERT_FILE="$authorities" \
  PIP_CERT="$authorities" "$(command -v chroot)" --userspec=1000:1000 --groups= "$target" "$@"
