from types import SimpleNamespace

import ksdmon
import pytest


@pytest.fixture
def judged(monkeypatch):
    """What the latest `check` gave to the real `ksdmon.evaluate`."""
    seen, evaluate = SimpleNamespace(), ksdmon.evaluate

    def record(positions, scores, **options):
        vars(seen).update(options, positions=positions, scores=scores)
        return evaluate(positions, scores, **options)

    monkeypatch.setattr(ksdmon, "evaluate", record)
    return seen
