"""The programs that the benchmark runs."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from support.paths import program


def json_of(*command: object) -> Any:
    output = subprocess.run([str(part) for part in command], check=True, stdout=subprocess.PIPE)
    return json.loads(output.stdout)


def core_benchmarks(pattern: str, repetitions: int = 12) -> dict[str, dict[str, Any]]:
    """The fastest repetition of each, with its nanoseconds per item as "ns"."""
    results = json_of(
        program("ksdmon-bench-core"),
        f"--benchmark_filter={pattern}",
        f"--benchmark_repetitions={repetitions}",
        "--benchmark_enable_random_interleaving=true",
        "--benchmark_min_time=0.05",
        "--benchmark_format=json",
    )["benchmarks"]
    runs = [run for run in results if run["run_type"] == "iteration"]
    return {
        run["run_name"].partition("/real_time")[0]: run | {"ns": 1e9 / run["items_per_second"]}
        for run in sorted(runs, key=lambda run: run["items_per_second"])
    }


def ksd_of(x: NDArray[np.float64], *flags: object) -> float:
    """By `ksdmon eval`, against a standard normal."""
    with tempfile.TemporaryDirectory() as folder:
        draws, scores = Path(folder, "draws.npy"), Path(folder, "scores.npy")
        np.save(draws, x)
        np.save(scores, -x)
        return float(
            json_of(program("ksdmon"), "eval", draws, "--scores", scores, "--json", *flags)["ksd"]
        )
