import contextlib
import itertools
import os
import socket
import warnings

import ksdmon
import pytest
from support import BIN_DIR


@pytest.fixture(autouse=True)
def _no_settings_of_the_developer(monkeypatch):
    for name in [name for name in os.environ if name.startswith("KSDMON_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KSDMON_BIN_DIR", str(BIN_DIR))


@pytest.fixture
def absent_address():
    """A port that is ours, and where nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def monitor_warnings():
    """A function that gives the texts of the package's warnings so far."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ksdmon.MonitorWarning)
        yield lambda: [str(w.message) for w in caught if w.category is ksdmon.MonitorWarning]


@pytest.fixture
def default_server(shared_server, monkeypatch):
    """A server that takes the place of the examples' private ones, to be read after they end."""
    monkeypatch.setenv("KSDMON_SERVER", shared_server.address)
    monkeypatch.setattr(ksdmon, "serve", contextlib.nullcontext)
    return shared_server


@pytest.fixture
def ctrl_c(monkeypatch):
    """It comes at the tenth push."""
    push, pushes = ksdmon.Run.push, itertools.count(1)

    def interrupted_push(*arguments, **options):
        if next(pushes) == 10:
            raise KeyboardInterrupt
        push(*arguments, **options)

    monkeypatch.setattr(ksdmon.Run, "push", interrupted_push)


@pytest.fixture
def compilations_by_push():
    from python.compilations import compilations_at_each_push

    with compilations_at_each_push() as counts:
        yield counts
