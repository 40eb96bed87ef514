"""Fixtures for every test that needs the real programs."""

import contextlib
import signal
import socket
import subprocess

import pytest
from support import Cli, Server
from support.sampler import Sampler
from support.terminal import Terminal

# A shell's background job starts with Ctrl-C ignored, and so would the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


@contextlib.contextmanager
def server_starter(tmp_path_factory):
    servers = []

    def start(*flags):
        servers.append(Server(tmp_path_factory.mktemp("server"), *flags))
        return servers[-1].start()

    yield start
    unclean = []
    for server in servers:
        if server.process is not None:
            server.send_signal(signal.SIGCONT)
            if (status := server.stop()) != 0:
                unclean.append(f"a server ended with status {status}:\n{server.log[-4000:]}")
    assert not unclean, "\n".join(unclean)


@pytest.fixture
def start_server(tmp_path_factory):
    """start_server(*flags) gives a running Server, which must end cleanly after the test."""
    with server_starter(tmp_path_factory) as start:
        yield start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """One server for the tests of a file that keep to their own runs."""
    with server_starter(tmp_path_factory) as start:
        yield start()


@pytest.fixture
def cli():
    with contextlib.closing(Cli()) as runner:
        yield runner


@pytest.fixture
def start_sampler():
    """start_sampler(address, ...) gives a running Sampler."""
    with contextlib.ExitStack() as started:
        yield lambda *given, **plan: started.enter_context(
            contextlib.closing(Sampler(*given, **plan))
        )


@pytest.fixture
def at_terminal(tmp_path_factory):
    """at_terminal(*arguments) gives a Terminal in which `ksdmon` runs."""
    with contextlib.ExitStack() as started:

        def start(*arguments, **options):
            terminal = Terminal(tmp_path_factory.mktemp("tty"), Cli.command(*arguments), **options)
            return started.enter_context(contextlib.closing(terminal))

        yield start


@pytest.fixture
def small_disk(tmp_path):
    command = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path]
    if subprocess.run(command, capture_output=True).returncode != 0:
        pytest.skip("this user may not mount a small file system")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.fixture
def dead_address():
    """A loopback port that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
