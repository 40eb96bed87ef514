import os
from types import SimpleNamespace

import ksdmon
import pytest

# Compiling takes most of the time of tests with JAX.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")


@pytest.fixture
def judged(monkeypatch):
    """What the latest `check` gave to the real `ksdmon.evaluate`."""
    seen, evaluate = SimpleNamespace(), ksdmon.evaluate

    def record(draws, **options):
        vars(seen).update(vars(draws), positions=draws.x)
        return evaluate(draws, **options)

    monkeypatch.setattr(ksdmon, "evaluate", record)
    return seen
