"""Other people's programs."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

import pytest

from support.programs import clean_environment


def run_tool(
    *command: object, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> str:
    """It must succeed. Return its output and its errors together."""
    result = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=clean_environment(env),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert result.returncode == 0, f"{command[0]}: status {result.returncode}\n{result.stdout}"
    return result.stdout


def require_debian_tools(*names: str) -> None:
    """Skips the test where the tools come from conda-forge, which lacks these. Never on Debian."""
    missing = [name for name in names if not shutil.which(name)]
    if missing and os.environ.get("KSDMON_PACKAGES") == "conda":
        pytest.skip(f"conda-forge has no {', '.join(missing)}")
