import atexit
import json
import os
import selectors
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from ksdmon._client import Client, FilePath, private_servers
from ksdmon._errors import MonitorError
from ksdmon._link import close_link, start_early

_PROGRAM = "ksdmon-server"
_START_SECONDS = 60.0
_EXIT_SECONDS = 15.0


class Server(Client):
    """A private server, as `serve` returns it, and a client of it.

    It ends at `close`, at the end of a `with` block, or with the process that started it.
    """

    def __init__(self, data_dir: FilePath | None = None, arguments: Sequence[str] = ()) -> None:
        program = _find_program()
        start_early()
        self._scratch = Path(tempfile.mkdtemp(prefix="ksdmon-"))
        command = [program, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--exit-with-stdin"]
        command += ["--data-dir", os.fspath(data_dir or self._scratch / "data"), *arguments]
        if not data_dir and "--no-fsync" not in arguments:
            command.append("--no-fsync")  # The store would not outlive a power loss anyway.
        with (self._scratch / "log").open("wb") as log:
            # In a session of its own, so that Ctrl-C in a notebook stops the sampler alone.
            _processes[self] = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        self._grpc = ""
        try:
            self._grpc, self._http = self._await_addresses()
        except BaseException:
            self.close()
            raise
        private_servers.append(self._grpc)
        super().__init__(self._grpc)

    @property
    def url(self) -> str:
        """Where its live page is; `/metrics` is below it."""
        return f"http://{self._http}/"

    def close(self) -> None:
        """Does nothing the second time, or in a process other than the one that started it."""
        if (process := _processes.pop(self, None)) is None:
            return
        if self._grpc in private_servers:
            private_servers.remove(self._grpc)
        _close_pipes(process)
        try:
            process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _await_addresses(self) -> tuple[str, str]:
        output = _processes[self].stdout
        assert output is not None
        with selectors.DefaultSelector() as selector:
            selector.register(output, selectors.EVENT_READ)
            line = output.readline() if selector.select(_START_SECONDS) else b""
        try:
            addresses = json.loads(line)
            return addresses["grpc"], addresses["http"]
        except (ValueError, LookupError, TypeError):
            log = (self._scratch / "log").read_text(errors="replace").splitlines()
            cause = " ".join(log[-5:]) or "it printed no addresses"
            raise MonitorError("UNAVAILABLE", f"{_PROGRAM} did not start: {cause}") from None


def serve(data_dir: FilePath | None = None, *, arguments: Sequence[str] = ()) -> Server:
    """Starts a server on free loopback ports, and makes it the default server while it is up.

    The program is `ksdmon-server` in $KSDMON_BIN_DIR or on the PATH, and `arguments` are further
    flags for it. Its runs are kept in `data_dir`; without one, they go when the server does.
    """
    return Server(data_dir, arguments)


def _find_program() -> str:
    folder = os.environ.get("KSDMON_BIN_DIR")
    program = (folder and shutil.which(_PROGRAM, path=folder)) or shutil.which(_PROGRAM)
    if not program:
        raise FileNotFoundError(
            f"{_PROGRAM} is not on the PATH: install it, or set KSDMON_BIN_DIR to its folder"
        )
    return program


# Kept apart from Server, so that a pickled or forked copy is only a client.
_processes: dict[Server, subprocess.Popen[bytes]] = {}


def _close_pipes(process: subprocess.Popen[bytes]) -> None:
    for pipe in (process.stdin, process.stdout):
        if pipe is not None:
            pipe.close()


def _close_all() -> None:
    close_link()  # The last draws need their server.
    for server in list(_processes):
        server.close()


def _after_fork() -> None:
    # A child that held the pipe open would keep the server up after its owner had gone.
    for process in _processes.values():
        _close_pipes(process)
        process.returncode = 0
    _processes.clear()


atexit.register(_close_all)
os.register_at_fork(after_in_child=_after_fork)
