"""Children under other accounts. A number is enough, so no account is created."""

import os

import pytest

STRANGER, COLLEAGUE, VIEWER = 61_001, 61_002, 61_003

needs_root = pytest.mark.skipif(
    os.geteuid() != 0, reason="only root can run programs as other accounts, and make namespaces"
)


def as_account(number: int) -> list[str]:
    """The words before a command. It may read every file, wherever the checkout is."""
    return [
        *("setpriv", f"--reuid={number}", f"--regid={number}", "--clear-groups"),
        *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
    ]
