"""The real server and the real command line, as child processes."""

import json
import os
import select
import signal
import subprocess
import urllib.error
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from support.paths import program

PATIENCE = 120


def clean_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's environment without the developer's own server, credentials and proxies."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("KSDMON_") and not name.lower().endswith("_proxy")
    }
    return inherited | dict(extra or {})


class Server:
    """A ksdmon-server on free ports. It keeps its ports and its data over restarts."""

    def __init__(self, directory: Path, *flags: object) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.data_dir = directory / "data"
        self.log_file = directory / "server.log"
        self.flags = [str(flag) for flag in flags]
        self.launcher: list[str] = []  # The words before its command.
        self.address = "127.0.0.1:0"  # An empty one is left to the server.
        self.http_address = "127.0.0.1:0"
        self.open_files: int | None = None  # The limit that it starts under.
        self.process: subprocess.Popen[str] | None = None

    def start(self) -> "Server":
        """Return once it serves."""
        assert self.process is None, "the server is running already"
        command = [
            *(*self.launcher, str(program("ksdmon-server")), "--exit-with-stdin"),
            *(("--listen", self.address) if self.address else ()),
            *(("--http", self.http_address) if self.http_address else ()),
            *("--data-dir", str(self.data_dir), *self.flags),
        ]
        if self.open_files:
            command = ["sh", "-c", f'ulimit -n {self.open_files} && exec "$@"', "sh", *command]
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=clean_environment(),
            )
        assert self.process.stdout is not None
        answered, _, _ = select.select([self.process.stdout], [], [], PATIENCE)
        line = self.process.stdout.readline() if answered else ""
        if not line:
            self.kill()
            raise AssertionError(f"the server did not start:\n{self.log}")
        ports = json.loads(line)
        self.address, self.http_address = ports["grpc"], ports["http"]
        return self

    def stop(self) -> int:
        """Send SIGTERM, and return the exit status."""
        return self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def restart(self) -> None:
        """Kill it if it runs, and start it again."""
        if self.process is not None:
            self.kill()
        self.start()

    def send_signal(self, number: int) -> None:
        """For SIGSTOP and SIGCONT, which make a server that hangs."""
        assert self.process is not None, "the server is not running"
        self.process.send_signal(number)

    @property
    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def get(self, path: str, headers: Mapping[str, str] | None = None) -> str:
        """The body of a page on the plain HTTP port."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url = f"http://{self.http_address}{path}"
        request = urllib.request.Request(url, headers=dict(headers or {}))
        with opener.open(request, timeout=PATIENCE) as response:
            return str(response.read().decode())

    def health(self) -> tuple[int, str]:
        """The status and the body of /healthz."""
        try:
            return 200, self.get("/healthz")
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def metrics(self) -> dict[str, float]:
        """By series as it is written, such as 'ksdmon_ksd{run="a"}'."""
        lines = self.get("/metrics").split("\n")
        samples = [line.rsplit(" ", 1) for line in lines if line and not line.startswith("#")]
        return {series: float(value) for series, value in samples}

    def _end(self, number: int) -> int:
        self.send_signal(number)
        process, self.process = self.process, None
        assert process is not None
        with process:
            try:
                return process.wait(PATIENCE)
            finally:
                process.kill()


class Cli:
    """Runs `ksdmon`. Arguments may be paths and numbers."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self.environment = clean_environment(environment)
        # The words before its command. A preexec_fn would run gRPC's threads in the forked child.
        self.launcher: list[str] = []
        self._started: list[subprocess.Popen[str]] = []

    def run(
        self, *arguments: object, check: bool = True, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        """With `check`, it must succeed. The options are those of subprocess.run()."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options["env"] = self.environment | options.get("env", {})
        result = subprocess.run(
            [*self.launcher, *self.command(*arguments)],
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            **options,
        )
        assert not check or result.returncode == 0, f"status {result.returncode}: {result.stderr}"
        return result

    def json(self, *arguments: object, **options: Any) -> Any:
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def error(self, *arguments: object, **options: Any) -> str:
        """It must fail, but not crash. Return its standard error."""
        result = self.run(*arguments, check=False, **options)
        assert result.returncode > 0, f"status {result.returncode}: {result.stdout}{result.stderr}"
        return result.stderr

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen[str]:
        """Run it in the background, at most until close()."""
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        options["env"] = self.environment | options.get("env", {})
        command = [*self.launcher, *self.command(*arguments)]
        process = subprocess.Popen(command, text=True, **(streams | options))
        self._started.append(process)
        return process

    def close(self) -> None:
        for process in self._started:
            with process:
                process.kill()

    @staticmethod
    def command(*arguments: object) -> list[str]:
        return [str(program("ksdmon")), *map(str, arguments)]
