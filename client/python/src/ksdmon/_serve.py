import atexit
import contextlib
import json
import os
import selectors
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Self

from ksdmon._client import Client, FilePath, private_servers
from ksdmon._connection_file import VARIABLE, ConnectionFile, read_connection
from ksdmon._errors import MonitorError
from ksdmon._link import close_link, start_early

_PROGRAM = "ksdmon-server"
_START_SECONDS = 60.0
_EXIT_SECONDS = 15.0


class Server(Client):
    """A private server, as `serve` returns it, and a client of it.

    It ends at `close`, at the end of a `with` block, or with the process that started it. Once a
    newer one is the default server, it also ends when neither a variable nor a Run refers to it.
    """

    def __init__(
        self,
        data_dir: FilePath | None = None,
        arguments: Sequence[str] = (),
        connection: FilePath | None = None,
    ) -> None:
        global _default
        program = _find_program()
        start_early()
        folder, file = (Path(path).resolve() if path else None for path in (data_dir, connection))
        for older in list(_processes.values()):
            if older.paths & {folder, file}:  # As when a cell is run again.
                older.end()
        process = _Process(program, folder, file, arguments)
        self._url = process.known.page
        super().__init__(process.known.server)
        _owned[self] = _default = process

    @property
    def url(self) -> str:
        """Where its live page is; `/metrics` is below it."""
        return self._url

    def close(self) -> None:
        """Does nothing the second time, or in a process other than the one that started it."""
        if (process := _owned.pop(self, None)) is not None:
            process.end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Process:
    """A running ksdmon-server, which ends with the last reference to this."""

    def __init__(
        self, program: str, data_dir: Path | None, connection: Path | None, arguments: Sequence[str]
    ) -> None:
        self.paths = {path for path in (data_dir, connection) if path}
        command = [program, "--exit-with-stdin", "--http", "127.0.0.1:0"]
        command += ["--connection", str(connection)] if connection else ["--listen", "127.0.0.1:0"]
        if data_dir:
            command += ["--data-dir", str(data_dir)]
        elif not any(str(argument).startswith("--data-dir") for argument in arguments):
            command.append("--temporary")  # The server removes it, even if this process is killed.
        # The variable names another server's file.
        environment = {name: value for name, value in os.environ.items() if name != VARIABLE}
        with tempfile.TemporaryFile() as log:
            # In a session of its own, so that Ctrl-C in a notebook stops the sampler alone.
            self._child = subprocess.Popen(
                [*command, *arguments],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment | {"TMPDIR": tempfile.gettempdir()},
                start_new_session=True,
            )
            try:
                ready = _await_ready(self._child, log)
                self.known = (
                    read_connection(ready["connection"])
                    if "connection" in ready
                    else ConnectionFile(ready["grpc"], page=f"http://{ready['http']}/")
                )
            except BaseException:
                _end(self._child, "", None)
                raise
        self.end = weakref.finalize(
            self, _end, self._child, self.known.server, ready.get("temporary")
        )
        # `_close_all` knows the order. The stubs of weakref mistake this for a slot.
        self.end.atexit = False  # type: ignore[misc]
        private_servers[self.known.server] = self.known
        _processes[self.known.server] = self

    def disown(self) -> None:
        """A forked child that held the pipe open would keep the server up after its owner."""
        self.end.detach()
        _close_pipes(self._child)
        self._child.returncode = 0


# Kept apart from Server, so that a pickled or forked copy is only a client.
_owned: weakref.WeakKeyDictionary[Server, _Process] = weakref.WeakKeyDictionary()
_processes: weakref.WeakValueDictionary[str, _Process] = weakref.WeakValueDictionary()
_default: _Process | None = None  # So that a bare `serve()` lasts.


def serve(
    data_dir: FilePath | None = None,
    *,
    connection: FilePath | None = None,
    arguments: Sequence[str] = (),
) -> Server:
    """Starts a server on free loopback ports, and makes it the default server while it is up.

    Only this account gets in. With `connection` it serves other machines too: it writes that file,
    which their clients take as `Client(connection=...)` or in KSDMON_CONNECTION.

    The program is the `ksdmon-server` in $KSDMON_BIN_DIR, in this package or on the PATH, and
    `arguments` are further flags for it. Its runs are kept in `data_dir`; without one, they go when
    the server does. An earlier server of this process that has either path is ended.
    """
    return Server(data_dir, arguments, connection)


def keep_alive(address: str) -> object:
    """A private server at this address stays up, unless it is closed, while the result is held."""
    return _processes.get(address)


def _find_program() -> str:
    for folder in (os.environ.get("KSDMON_BIN_DIR"), Path(__file__).parent / "bin"):
        if folder and (program := shutil.which(_PROGRAM, path=folder)):
            return program
    if program := shutil.which(_PROGRAM):
        return program
    raise FileNotFoundError(
        "serve() needs the full ksdmon wheel, and this is the client alone. In ksdmon's repository "
        "run scripts/wheel, then `pip uninstall ksdmon` and `pip install dist/ksdmon-*.whl`. Or "
        f"put {_PROGRAM} on the PATH, or set KSDMON_BIN_DIR to its folder"
    )


def _await_ready(child: subprocess.Popen[bytes], log: IO[bytes]) -> dict[str, str]:
    assert child.stdout is not None
    with selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ)
        line = child.stdout.readline() if selector.select(_START_SECONDS) else b""
    with contextlib.suppress(ValueError):
        ready = json.loads(line)
        if isinstance(ready, dict) and {"grpc", "http"} <= ready.keys():
            return ready
    log.seek(0)
    lines = log.read().decode(errors="replace").splitlines()
    cause = " ".join(lines[-5:]) or "it printed no addresses"
    raise MonitorError("UNAVAILABLE", f"{_PROGRAM} did not start: {cause}")


def _end(child: subprocess.Popen[bytes], address: str, temporary: str | None) -> None:
    private_servers.pop(address, None)
    _close_pipes(child)
    try:
        child.wait(_EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
    if temporary:  # A server that was killed has left it.
        shutil.rmtree(temporary, ignore_errors=True)


def _close_pipes(process: subprocess.Popen[bytes]) -> None:
    for pipe in (process.stdin, process.stdout):
        if pipe is not None:
            pipe.close()


def _close_all() -> None:
    close_link()  # The last draws need their server.
    for process in list(_processes.values()):
        process.end()


def _after_fork() -> None:
    for process in list(_processes.values()):
        process.disown()
    _processes.clear()


atexit.register(_close_all)
os.register_at_fork(after_in_child=_after_fork)
