"""The server at the sizes that users bring: wide models, many chains and fast samplers.

Every server has one thread for its sums. `python -m speed.live PART...` runs some parts alone.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from support import Server, poll_until
from support.paths import program

from speed.programs import json_of
from speed.tables import table

MIB = 1 << 20
NEVER = 1e9  # A target ESS that no run reaches, so that every look is taken.


class Shape(NamedTuple):
    dimension: int
    chains: int
    draws: int  # Of each chain.

    @property
    def size(self) -> int:
        return 16 * self.dimension * self.chains * self.draws

    def __str__(self) -> str:
        return f"d = {self.dimension:,}, {self.chains:,} x {self.draws:,}"


@contextlib.contextmanager
def fresh_server() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), "--threads", 1).start()
        try:
            yield server
        finally:
            if server.process is not None:
                server.kill()


def counter(server: Server, file: str, name: str) -> int:
    assert server.process is not None
    return int(Path(f"/proc/{server.process.pid}/{file}").read_text().split(name)[1].split()[0])


def sender(server: Server, shape: Shape, rate: float, target_ess: float) -> list[str]:
    words = program("ksdmon-bench-live"), "send", *shape, server.address, rate, target_ess
    return list(map(str, words))


@contextlib.contextmanager
def sending(server: Server, shape: Shape, at_least: int) -> Iterator[None]:
    """A run that is under way, with so many draws in its report."""
    with subprocess.Popen(sender(server, shape, 0, NEVER), stderr=subprocess.DEVNULL) as process:
        series = f'ksdmon_draws_total{{run="{shape.dimension} {shape.chains} {shape.draws}"}}'
        try:
            while server.metrics().get(series, 0) < at_least:
                assert process.poll() is None, "the run has ended too soon"
                time.sleep(0.2)
            yield
        finally:
            process.kill()


def in_process(shape: Shape) -> dict[str, Any]:
    return dict(json_of(program("ksdmon-bench-live"), "local", *shape))


def through_server(shape: Shape, rate: float = 0, target_ess: float = 400) -> dict[str, Any]:
    """Adds the server's CPU seconds, peak memory, and all that it writes until the sums leave."""
    with fresh_server() as server:
        result = dict(json_of(*sender(server, shape, rate, target_ess)))
        result["cpu"] = server.metrics()["process_cpu_seconds_total"]
        poll_until(lambda: server.metrics()["ksdmon_runs_in_memory"] == 0)
        time.sleep(0.5)
        result["memory"] = 1024 * counter(server, "status", "VmHWM:") / MIB
        result["written"] = counter(server, "io", "wchar:") / shape.size
    return result


def wide() -> None:
    def row(shape: Shape) -> list[object]:
        ours, theirs = in_process(shape), through_server(shape)
        assert abs(theirs["ksd"] / ours["ksd"] - 1) < 1e-9, (ours, theirs)
        assert theirs["decided_at"] == ours["decided_at"], (ours, theirs)
        shares = (100 * ours[time] / theirs[time] for time in ("seconds", "cpu"))
        sizes = shape.size / MIB, theirs["memory"], theirs["written"]
        return [shape, ours["seconds"], theirs["seconds"], *shares, *sizes]

    shapes = Shape(1000, 4, 1000), Shape(5000, 4, 250), Shape(20_000, 4, 128), Shape(50_000, 4, 128)
    times = ["In process, s", "Server, s", "% of the rate", "% by CPU time"]
    table(["Run", *times, "Draws, MiB", "Peak, MiB", "Written / draws"], map(row, shapes))


def chains() -> None:
    few, many = (in_process(shape)["cpu"] for shape in (Shape(10, 4, 32_768), Shape(10, 1024, 128)))
    print(f"\nIn process, 1,024 x 128 take {many:.2f} CPU s: {many / few:.2f} times 4 x 32,768.")

    def row(shape: Shape, rate: float, target_ess: float) -> list[object]:
        result = through_server(shape, rate, target_ess)
        times = rate or "any", result["seconds"], result["standstill"]
        return [shape, *times, shape.size / MIB, result["memory"], result["written"]]

    runs = (
        (Shape(10, 4, 250_000), 0, 400),
        (Shape(10, 1024, 128), 0, 400),
        (Shape(10, 4096, 128), 0, 400),
        (Shape(10, 4096, 160), 40_000, NEVER),
    )
    times = ["Draws a second", "Seconds", "Longest standstill, s"]
    table(["Run", *times, "Draws, MiB", "Peak, MiB", "Written / draws"], (row(*r) for r in runs))


def sigterm() -> None:
    with fresh_server() as server, sending(server, Shape(10, 4096, 400), 4096 * 100):
        start = time.perf_counter()
        assert server.stop() == 0
        print(f"\nSIGTERM amid a run of 4,096 chains: {time.perf_counter() - start:.2f} s.")


def fast() -> None:
    def row(rate: int, seed: int) -> list[object]:
        with fresh_server() as server:
            run = json_of(program("ksdmon-bench-live"), "race", 10, 4, seed, server.address, rate)
        decided, stopped = run["decided_at"], run["stopped_at"]
        return [rate, decided, stopped, stopped / decided, run["finish"]]

    header = ["Draws a second", "Decided at", "Stopped at", "Ratio", "finish(), s"]
    table(header, (row(rate, seed) for rate in (20_000, 80_000) for seed in (1, 2, 3)))


def beside() -> None:
    """The server has one core, so the two runs share that, whatever its threads do."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[:1])
    try:
        with fresh_server() as server:
            os.sched_setaffinity(0, cores[1:] or cores)
            with sending(server, Shape(1000, 4, 5000), 4 * 900):
                delays = json_of(program("ksdmon-bench-stream"), server.address, "stop", 960, 100)
    finally:
        os.sched_setaffinity(0, cores)
    marks = statistics.quantiles(delays["seconds"], n=100, method="inclusive")
    print(
        f"\nA stop at 960 draws beside a run of d = 1,000: median {1e3 * marks[49]:.0f} ms, "
        f"99th percentile {1e3 * marks[98]:.0f} ms."
    )


PARTS = {part.__name__: part for part in (wide, chains, sigterm, fast, beside)}


def live() -> None:
    for part in PARTS.values():
        part()


if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
