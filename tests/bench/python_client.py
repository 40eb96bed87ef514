"""What the Python client costs a sampler, against a real server. Run it on an idle machine."""

import argparse
import os
import statistics
import sys
import time
import warnings
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [
    str(ROOT / path) for path in ("client/python/src", "client/python/examples", "tests")
]

import ksdmon  # noqa: E402

NEVER_STOPS = ksdmon.Settings(advisory=True)


def spread(values: list[float], form: str) -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def bench_push(server: ksdmon.Server, repeats: int) -> None:
    draws = [(x, -x) for x in np.random.default_rng(1).normal(size=(20_000, 10))]
    pushes, with_threads, polls = [], [], []
    for _ in range(repeats):
        with ksdmon.Run(dimension=10, settings=NEVER_STOPS, server=server) as run:
            cpu, start = time.process_time(), time.perf_counter()
            for position, score in draws:
                run.push(position, score)
            pushed = time.perf_counter()
            for _ in draws:
                run.should_stop()
            polled = time.perf_counter()
            report = run.finish()
        assert report is not None and report.draws == len(draws)
        pushes.append(1e6 * (pushed - start) / len(draws))
        polls.append(1e6 * (polled - pushed) / len(draws))
        with_threads.append(1e6 * (time.process_time() - cpu) / len(draws))
    print(f"push at d = 10, us: {spread(pushes, '.2f')}")
    print(f"should_stop, us: {spread(polls, '.2f')}")
    print(f"CPU of both and of the client's threads: {spread(with_threads, '.2f')}")


def bench_jax(server: ksdmon.Server, repeats: int) -> None:
    import blackjax_regression
    import numpyro_schools
    from python.compilations import compilations_at_each_push

    for label, example in (
        ("NumPyro NUTS", numpyro_schools.main),
        ("BlackJAX NUTS", blackjax_regression.with_nuts),
        ("BlackJAX SGLD", blackjax_regression.with_sgld),
    ):
        with compilations_at_each_push() as counts:
            chains = example().posterior.sizes["chain"]
        print(
            f"{label}: {counts[0]} compilations up to the first chunk, "
            f"{counts[-1] - counts[0]} in the next {len(counts) // chains - 1} chunks"
        )


def main() -> None:
    parts = {"push": bench_push, "jax": bench_jax}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    os.environ.setdefault("KSDMON_BIN_DIR", str(ROOT / "build" / "bin"))
    warnings.simplefilter("ignore", FutureWarning)
    print("median (least to most)")
    with ksdmon.serve(arguments=["--threads", "1"]) as server:
        for name, part in parts.items():
            if arguments.only in (None, name):
                part(server, arguments.repeats)


if __name__ == "__main__":
    main()
