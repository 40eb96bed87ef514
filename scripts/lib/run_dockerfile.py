"""As root: follows ksdmon's Dockerfile with chroot, then tries the server in the result.

Usage: run_dockerfile.py CONTEXT BASE WORK. Each stage starts as a copy of the root BASE, in WORK.
It knows only the instructions that this Dockerfile uses, and refuses others.
"""

import fnmatch
import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}

# Runs as the image's user, in a network of its own that has nothing but loopback.
TRIAL = """
set -eu
healthy() {{ sh -c {health}; }}
fail() {{ echo "FAILED: $1" >&2; exit 1; }}

[ "$(id -u)" != 0 ] || fail "the image's user is root"
! healthy 2>/dev/null || fail "the health check passes with no server"
timeout 30 {entrypoint} 2>&1 | grep -q -e --allow-unauthenticated ||
  fail "the server does not ask for authentication"

echo a-token-for-this-trial >/tmp/token
{entrypoint} --token-file /tmp/token &
server=$!
tries=0
until healthy 2>/dev/null; do
  [ $((tries += 1)) -lt 60 ] || fail "the health check does not pass"
  sleep 1
done
echo "Healthy, as $(stat -c '%U (uid %u)' /proc/$server)"

curl -fsS -u :a-token-for-this-trial http://127.0.0.1:9464/ | grep -q dygraph || fail "no live page"
ksdmon demo --server 127.0.0.1:50051 --token-file /tmp/token --rate 500
kill $server
wait $server || fail "the server did not end cleanly"
[ -n "$(ls {volume})" ] || fail "nothing was stored in the volume"
"""


@dataclass
class Stage:
    root: Path
    settings: dict[str, str] = field(default_factory=lambda: {"WORKDIR": "/", "USER": "0:0"})

    def path(self, inside: str) -> Path:
        return self.root / str(Path(self.settings["WORKDIR"], inside)).lstrip("/")

    def run(self, script: str, *, own_network: bool = False) -> None:
        """Its mounts and its processes end with it, since they are in namespaces of its own."""
        script = f"cd {shlex.quote(self.settings['WORKDIR'])} || exit\n{script}"
        command = ["chroot", f"--userspec={self.settings['USER']}", str(self.root)]
        command += ["/bin/sh", "-c", script]
        if own_network:
            command = ["--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]
        isolated = ["unshare", "--pid", "--kill-child", f"--mount-proc={self.root}/proc"]
        subprocess.run(isolated + command, env=ENVIRONMENT, stdin=subprocess.DEVNULL, check=True)


def instructions(dockerfile: Path) -> list[list[str]]:
    text = re.sub(r"(?m)^\s*#.*\n", "", dockerfile.read_text()).replace("\\\n", "")
    return [line.split(maxsplit=1) for line in text.splitlines() if line.strip()]


def is_ignored(path: Path, rules: list[str]) -> bool:
    """As in .dockerignore, the last rule that matches the path or a folder above it decides."""
    for rule in reversed(rules):
        parts = Path(rule.removeprefix("!")).parts
        if len(parts) <= len(path.parts) and all(map(fnmatch.fnmatchcase, path.parts, parts)):
            return not rule.startswith("!")
    return False


def copy_context(source: Path, target: Path) -> None:
    lines = (source / ".dockerignore").read_text().splitlines()
    rules = [line for line in lines if line and not line.startswith("#")]
    for file in source.rglob("*"):
        relative = file.relative_to(source)
        if not is_ignored(relative, rules) and file.is_file():
            (target / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, target / relative)


def copy(source_root: Path, pattern: str, folder: Path) -> None:
    sources = [source_root] if pattern == "." else list(source_root.glob(pattern.lstrip("/")))
    if not sources:
        sys.exit(f"COPY finds no {pattern}")
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        if source.is_dir():
            shutil.copytree(source, folder, dirs_exist_ok=True)
        else:
            shutil.copy2(source, folder)


def build(source: Path, base: Path, work: Path) -> Stage:
    roots = {"": work / "context"}
    copy_context(source, roots[""])
    for keyword, text in instructions(source / "Dockerfile"):
        print(f"==> {keyword} {text}", flush=True)
        if keyword == "FROM" and (image := re.fullmatch(r"debian:12-slim(?: AS (\w+))?", text)):
            stage = Stage(work / f"stage-{len(roots)}")
            roots[image[1] or stage.root.name] = stage.root
            subprocess.run(["cp", "-aT", base, stage.root], check=True)
        elif keyword == "COPY" and (paths := re.fullmatch(r"(?:--from=(\w+) )?(\S+) (\S+)", text)):
            copy(roots[paths[1] or ""], paths[2], stage.path(paths[3]))
        elif keyword == "RUN":
            stage.run(text)
        elif keyword in ("ENTRYPOINT", "EXPOSE", "HEALTHCHECK", "USER", "VOLUME", "WORKDIR"):
            stage.settings[keyword] = text
            stage.path(".").mkdir(parents=True, exist_ok=True)
        else:
            sys.exit(f"cannot follow: {keyword} {text}")
    return stage


def main() -> None:
    image = build(*(Path(argument).resolve() for argument in sys.argv[1:]))
    print("==> Trying the server", flush=True)
    trial = TRIAL.format(
        health=shlex.quote(image.settings["HEALTHCHECK"].split("CMD ", 1)[1]),
        entrypoint=shlex.join(json.loads(image.settings["ENTRYPOINT"])),
        volume=image.settings["VOLUME"],
    )
    image.run(trial, own_network=True)
    print("==> The Dockerfile's steps work")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"The step above failed with status {error.returncode}.")
