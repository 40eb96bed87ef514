# shellcheck shell=sh
# Runs inside the image, as its user. Arguments: HEALTH_CHECK VOLUME ENTRYPOINT...
set -eu
health_check=$1 volume=$2
shift 2

healthy() { sh -c "$health_check" >/dev/null 2>&1; }
fail() {
  echo "FAILED: $1" >&2
  exit 1
}

[ "$(id -u)" != 0 ] || fail "the image's user is root"
! healthy || fail "the health check passes with no server"
timeout 30 "$@" 2>&1 | grep -q -e --allow-unauthenticated ||
  fail "the server does not ask for authentication"

echo a-token-for-this-trial >/tmp/token
"$@" --token-file /tmp/token &
server=$!
tries=0
until healthy; do
  [ $((tries += 1)) -lt 60 ] || fail "the health check does not pass"
  sleep 1
done

curl -fsS --noproxy '*' -u :a-token-for-this-trial http://127.0.0.1:9464/ | grep -q dygraph ||
  fail "no live page"
ksdmon demo --server 127.0.0.1:50051 --token-file /tmp/token --rate 500
kill "$server"
wait "$server" || fail "the server did not end cleanly"
[ -n "$(ls "$volume")" ] || fail "nothing was stored in the volume"
