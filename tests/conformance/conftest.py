import contextlib

import pytest
from support.wire import Wire

from conformance.scripted import ScriptedSampler


@pytest.fixture
def open_run(client):
    """open_run(address, ...) gives a ScriptedSampler of the test's `client`."""
    with contextlib.ExitStack() as opened:
        yield lambda *given, **plan: opened.enter_context(
            contextlib.closing(ScriptedSampler(client, *given, **plan))
        )


@pytest.fixture
def wire(server):
    return Wire(server.address)
