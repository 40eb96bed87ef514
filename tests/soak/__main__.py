"""Runs the trials, prints their figures, and fails if one misses its target."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from soak.crashes import crashes, long_run_restarts
from soak.crowd import crowd
from soak.limits import limits

# Each takes an empty folder, and whether to be short.
TRIALS: dict[str, Callable[[Path, bool], dict[str, float]]] = {
    "crashes": lambda folder, short: crashes(folder, *((10, 5) if short else (100, 8))),
    "restarts": lambda folder, short: long_run_restarts(folder, 30_000 if short else 100_000),
    "crowd": lambda folder, short: crowd(folder, 200, 10 if short else 50),
    "limits": lambda folder, short: limits(folder, *((200, 96) if short else (10_000, 512)), True),
}


def misses(figures: dict[str, float]) -> list[str]:
    most = {
        "slowest restart, s": 5,
        "/metrics 99th percentile, ms": 100,
        "memory after deletion, MiB": figures.get("memory at start, MiB", 0) + 32,
        "slowest refusal, ms": 1000,
    }
    return [
        f"{name}: {figures[name]:.4g} is above {limit:.4g}"
        for name, limit in most.items()
        if figures.get(name, 0) > limit
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--short", action="store_true", help="about half a minute in all")
    parser.add_argument("--only", action="append", choices=TRIALS, help="run just this trial")
    arguments = parser.parse_args()
    missed = []
    for name in arguments.only or TRIALS:
        print(name, flush=True)
        with tempfile.TemporaryDirectory(prefix="ksdmon-soak-") as folder:
            figures = TRIALS[name](Path(folder), arguments.short)
        for figure, value in figures.items():
            print(f"  {figure:34} {value:{',.0f' if value >= 100 else '.3g'}}")
        missed += misses(figures)
    if missed:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
