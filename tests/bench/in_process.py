"""What Python adds to the core's own time. Build ksdmon-bench-evaluate and the extension first."""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / path) for path in ("client/python/src", "tests")]

import ksdmon  # noqa: E402
from support import program  # noqa: E402

SHAPE = (4, 1000, 10)


def compare(
    name: str, call: Callable[[], float | None], core: "subprocess.Popen[str]", repeats: int
) -> None:
    assert core.stdin and core.stdout
    ours, theirs = [], []
    for _ in range(repeats):
        print(name, file=core.stdin, flush=True)
        seconds, ksd = map(float, core.stdout.readline().split())
        theirs.append(seconds)
        start = time.process_time()
        result = call()
        ours.append(time.process_time() - start)
        assert result is not None and math.isclose(result, ksd, rel_tol=1e-12)
    ratio = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
    python, cpp = (1e3 * statistics.median(times) for times in (ours, theirs))
    print(f"| `{name}` | {python:.1f} ms | {cpp:.1f} ms | {ratio:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=51)
    repeats = parser.parse_args().repeats
    x = np.random.default_rng(1).normal(size=SHAPE)
    scores = -x
    with tempfile.NamedTemporaryFile() as file:
        x.tofile(file.name)
        command = [str(program("ksdmon-bench-evaluate")), file.name, *map(str, SHAPE)]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as core:
            print("| CPU time, one thread | Python | C++ | Ratio |\n|---|---|---|---|")
            compare("ksd", lambda: ksdmon.ksd(x, scores, threads=1), core, repeats)
            compare("evaluate", lambda: ksdmon.evaluate(x, scores, threads=1).ksd, core, repeats)


if __name__ == "__main__":
    main()
