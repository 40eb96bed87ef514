"""This process's connection to its relay: see `ksdmon._relay`."""

import atexit
import contextlib
import itertools
import json
import multiprocessing.util
import os
import pickle
import queue
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from ksdmon._errors import MonitorError
from ksdmon._messages import DRAIN_SECONDS, FRAME_HEADER, Ended, Failure, frame

# Enough for a relay to start on a busy machine.
START_SECONDS = 30.0
# Every write takes the interpreter lock from the sampler, so draws gather between writes.
_GATHER_SECONDS = 0.015
_EXIT_SECONDS = DRAIN_SECONDS + 5
# A bare package in place of `ksdmon/__init__.py`, whose import of numpy would double the start.
_RELAY_PROGRAM = """
import importlib.util, json, sys
sys.path[:] = json.loads(sys.argv[1])
sys.modules["ksdmon"] = importlib.util.module_from_spec(importlib.util.find_spec("ksdmon"))
from ksdmon._relay.main import main
main(int(sys.argv[2]))
"""

Listener = Callable[[object], None]


class Link:
    """Safe to use from any thread. No method but `close` waits for the relay."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(True)  # Whatever socket.setdefaulttimeout() says.
        with theirs:
            try:
                self._process = _start_relay(theirs.fileno())
            except OSError as error:
                self._socket.close()
                raise MonitorError("UNAVAILABLE", f"cannot start the relay: {error}") from error
        self.alive = True
        self.closing = False
        self._keys = itertools.count()
        self._listeners: dict[int, Listener] = {}
        self._outbox: queue.SimpleQueue[tuple[int, object] | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, name="ksdmon-write", daemon=True)
        self._writer.start()
        self._reader = threading.Thread(target=self._read, name="ksdmon-read", daemon=True)
        self._reader.start()

    def listen(self, listener: Listener) -> int:
        """A new key, whose messages go to `listener` on the link's own thread."""
        key = next(self._keys)
        self._listeners[key] = listener
        if not self.alive:
            self._say_farewell(key)
        return key

    def forget(self, key: int) -> None:
        self._listeners.pop(key, None)

    def send(self, key: int, message: object) -> None:
        """A callable stands for the message that it returns when its turn comes."""
        self._outbox.put((key, message))

    def close(self) -> None:
        """Lets the relay deliver what unfinished runs have pushed. Ctrl-C ends the wait."""
        self.closing = True
        self._outbox.put(None)
        try:
            self._process.wait(_EXIT_SECONDS)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            self._process.kill()
            self._process.wait()
        self._reader.join(1.0)  # Its listeners say what was not sent.
        self._socket.close()

    def disown(self) -> None:
        """In a forked child, where the relay is the parent's and must see the parent exit."""
        self.alive = False
        self._process.returncode = 0
        self._socket.close()

    def _write(self) -> None:
        with contextlib.suppress(OSError):  # The reader reports a relay that has gone.
            while (item := self._outbox.get()) is not None:
                key, message = item
                self._socket.sendall(frame(key, message() if callable(message) else message))
                if callable(message) and self._outbox.empty():
                    time.sleep(_GATHER_SECONDS)
            self._socket.shutdown(socket.SHUT_WR)

    def _read(self) -> None:
        try:
            with contextlib.suppress(OSError, EOFError):
                while True:
                    (size,) = FRAME_HEADER.unpack(self._receive(FRAME_HEADER.size))
                    key, message = pickle.loads(self._receive(size))
                    if listener := self._listeners.get(key):
                        listener(message)
        finally:
            self.alive = False
            for key in list(self._listeners):
                self._say_farewell(key)

    def _say_farewell(self, key: int) -> None:
        if listener := self._listeners.pop(key, None):
            error = MonitorError("UNAVAILABLE", "the relay process has ended")
            listener(Failure(error, at_exit=self.closing))
            listener(Ended())

    def _receive(self, size: int) -> bytearray:
        received = bytearray()
        while len(received) < size:
            if not (part := self._socket.recv(size - len(received), socket.MSG_WAITALL)):
                raise EOFError
            received += part
        return received


def _start_relay(descriptor: int) -> subprocess.Popen[bytes]:
    # First, so that both ends are the same release even if the path or the directory has changed.
    package_parent = Path(__file__).parent.parent
    path = [str(entry) for entry in sys.path]
    if str(package_parent) not in path:
        path.insert(0, str(package_parent))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _RELAY_PROGRAM, json.dumps(path), str(descriptor)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        pass_fds=[descriptor],
        env={"GRPC_VERBOSITY": "NONE", **os.environ, "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # Ctrl-C is for the sampler, which still wants its report.
    )


_lock = threading.Lock()
_link: Link | None = None


def shared_link() -> Link:
    """The one link of this process. The first call starts the relay, without waiting for it."""
    global _link
    with _lock:
        if _link is not None and not _link.alive:
            _link.close()
            _link = None
        if _link is None:
            _link = Link()
            # Workers of multiprocessing run its finalizers, but not atexit.
            multiprocessing.util.Finalize(None, close_link, exitpriority=0)
        return _link


def start_early() -> None:
    """Lets the relay start while the caller compiles a model. Opening a run reports a failure."""
    with contextlib.suppress(MonitorError):
        shared_link()


def close_link() -> None:
    """For the end of the process."""
    global _link
    link, _link = _link, None
    if link is not None:
        link.close()


def _after_fork() -> None:
    global _lock, _link
    if _link is not None:
        _link.disown()
    _lock, _link = threading.Lock(), None


atexit.register(close_link)
os.register_at_fork(after_in_child=_after_fork)
