"""Looking at a server from outside: its start, its log and its files."""

import contextlib
import json
import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.paths import program
from support.programs import PATIENCE, Server, clean_environment


def server_command(data_dir: Path, *flags: object) -> list[str]:
    ports = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    return [
        str(part) for part in (program("ksdmon-server"), *ports, "--data-dir", data_dir, *flags)
    ]


@contextlib.contextmanager
def running_server(directory: Path, *flags: object) -> Iterator[Server]:
    """For scripts, which have no fixtures. The server must end cleanly."""
    server = Server(directory, *flags).start()
    try:
        yield server
    finally:
        status = server.stop() if server.process else 0
    assert status == 0, f"the server ended with status {status}:\n{server.log[-4000:]}"


def failed_start(data_dir: Path, *flags: object) -> str:
    """The server must refuse to start, but not crash. Return its standard error."""
    command = server_command(data_dir, "--exit-with-stdin", *flags)
    result = subprocess.run(
        command, input="", capture_output=True, text=True, timeout=PATIENCE, env=clean_environment()
    )
    assert result.returncode > 0 and not result.stdout, f"{result.returncode}: {result.stderr}"
    return result.stderr


@contextlib.contextmanager
def failing_disk(server: Server) -> Iterator[None]:
    """Meanwhile the server can write nothing to its store, as on a disk without a free byte."""
    assert server.process is not None
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, usual[1]))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)


def log_events(server: Server, event: str) -> list[dict[str, Any]]:
    """Every line of the log must be JSON."""
    return [line for line in map(json.loads, server.log.splitlines()) if line["event"] == event]


def memory_bytes(server: Server, field: str = "VmRSS") -> int:
    """Resident memory; with "VmHWM", the most that there has been."""
    assert server.process is not None
    lines = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) << 10 for line in lines if line.startswith(field))
