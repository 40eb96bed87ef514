"""The C++ sampler of tests/client/test_sampler.cc, which links the real client library."""

import json
import subprocess
from collections.abc import Mapping
from typing import Any

from support.paths import program
from support.programs import PATIENCE, clean_environment


class Sampler:
    """Starts at once. The plan's keys are those that test_sampler.cc reads."""

    def __init__(
        self,
        address: str,
        name: str = "run",
        chains: int = 4,
        dimension: int = 2,
        settings: Mapping[str, Any] | None = None,
        **plan: Any,
    ) -> None:
        spec = {"name": name, "chains": chains, "dimension": dimension, "settings": settings or {}}
        self.process = subprocess.Popen(
            [program("ksdmon-test-sampler"), json.dumps({"spec": spec, **plan})],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=clean_environment({"KSDMON_SERVER": address}),
        )

    def result(self) -> Any:
        """Wait for it. Its JSON, and under "warnings" the lines of its standard error."""
        output, errors = self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0, errors
        return json.loads(output) | {"warnings": errors.splitlines()}

    def close(self) -> None:
        with self.process:
            self.process.kill()
