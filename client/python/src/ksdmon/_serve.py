import atexit
import json
import os
import selectors
import shutil
import subprocess
import tempfile
import weakref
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

    It ends at `close`, at the end of a `with` block, or with the process that started it. Once a
    newer one is the default server, it also ends when neither a variable nor a Run refers to it.
    """

    def __init__(self, data_dir: FilePath | None = None, arguments: Sequence[str] = ()) -> None:
        global _default
        program = _find_program()
        start_early()
        folder = Path(data_dir).resolve() if data_dir else None
        for older in list(_processes.values()):
            if folder is not None and older.data_dir == folder:  # As when a cell is run again.
                older.end()
        process = _Process(program, folder, arguments)
        self._http = process.http
        super().__init__(process.grpc)
        _owned[self] = _default = process

    @property
    def url(self) -> str:
        """Where its live page is; `/metrics` is below it."""
        return f"http://{self._http}/"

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

    def __init__(self, program: str, data_dir: Path | None, arguments: Sequence[str]) -> None:
        self.data_dir = data_dir
        scratch = Path(tempfile.mkdtemp(prefix="ksdmon-"))
        command = [program, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--exit-with-stdin"]
        command += ["--data-dir", os.fspath(data_dir or scratch / "data"), *arguments]
        if not data_dir and "--no-fsync" not in arguments:
            command.append("--no-fsync")  # The store would not outlive a power loss anyway.
        with (scratch / "log").open("wb") as log:
            # In a session of its own, so that Ctrl-C in a notebook stops the sampler alone.
            self._child = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        try:
            self.grpc, self.http = _await_addresses(self._child, scratch / "log")
        except BaseException:
            _end(self._child, scratch, "")
            raise
        self.end = weakref.finalize(self, _end, self._child, scratch, self.grpc)
        # `_close_all` knows the order. The stubs of weakref mistake this for a slot.
        self.end.atexit = False  # type: ignore[misc]
        private_servers.append(self.grpc)
        _processes[self.grpc] = self

    def disown(self) -> None:
        """A forked child that held the pipe open would keep the server up after its owner."""
        self.end.detach()
        _close_pipes(self._child)
        self._child.returncode = 0


# Kept apart from Server, so that a pickled or forked copy is only a client.
_owned: weakref.WeakKeyDictionary[Server, _Process] = weakref.WeakKeyDictionary()
_processes: weakref.WeakValueDictionary[str, _Process] = weakref.WeakValueDictionary()
_default: _Process | None = None  # So that a bare `serve()` lasts.


def serve(data_dir: FilePath | None = None, *, arguments: Sequence[str] = ()) -> Server:
    """Starts a server on free loopback ports, and makes it the default server while it is up.

    The program is the `ksdmon-server` in $KSDMON_BIN_DIR, in this package or on the PATH, and
    `arguments` are further flags for it. Its runs are kept in `data_dir`, which it takes over from
    an earlier server of this process; without one, they go when the server does.
    """
    return Server(data_dir, arguments)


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


def _await_addresses(child: subprocess.Popen[bytes], log: Path) -> tuple[str, str]:
    assert child.stdout is not None
    with selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ)
        line = child.stdout.readline() if selector.select(_START_SECONDS) else b""
    try:
        addresses = json.loads(line)
        return addresses["grpc"], addresses["http"]
    except (ValueError, LookupError, TypeError):
        lines = log.read_text(errors="replace").splitlines()
        cause = " ".join(lines[-5:]) or "it printed no addresses"
        raise MonitorError("UNAVAILABLE", f"{_PROGRAM} did not start: {cause}") from None


def _end(child: subprocess.Popen[bytes], scratch: Path, address: str) -> None:
    if address in private_servers:
        private_servers.remove(address)
    _close_pipes(child)
    try:
        child.wait(_EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
    shutil.rmtree(scratch, ignore_errors=True)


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
