"""Runs the paper's experiments, prints their numbers, and draws them into one picture."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import ksdmon
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.paper import Curves, Laboratory

COLOURS = {
    "plain IMQ": "#777777",
    "q = 1": "#0072b2",
    "q = 2": "#d55e00",
    "q = 1, Langevin": "#56b4e9",
    "q = 1, Student-t": "#009e73",
}


def show(axes: Axes, title: str, variable: str, steps: Sequence[float], curves: Curves) -> None:
    print(f"\n{title}\n{variable:>24}", *(f"{step:>9g}" for step in steps))
    for name, values in curves.items():
        print(f"{name:>24}", *(f"{value:>9.3g}" for value in values))
        axes.loglog(steps, values, "o-", markersize=4, color=COLOURS[name], label=name)
    axes.set(title=title, xlabel=variable, ylabel="KSD")
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/experiments", description=__doc__)
    default = Path(__file__).parents[2] / "docs/images/experiments.png"
    parser.add_argument("--picture", type=Path, default=default)
    picture = parser.parse_args().picture

    figure = Figure(figsize=(10, 7.5), layout="constrained")
    (first, second), (third, fourth) = figure.subplots(2, 2)
    ns = [10**power for power in range(7)]
    counts = [10, 30, 100, 300, 1000, 3000, 10000]
    with ksdmon.serve() as server:
        lab = Laboratory(server, repeats=5)
        show(first, "1. The variance never converges", "n", ns, lab.growing_variance(ns, 1000))
        show(second, "2. The same at n = 1,000,000", "N", counts, lab.growing_sample(counts))
        show(third, "3. The mean never converges", "n", ns[:5], lab.growing_mean(ns[:5], 1000))
        show(fourth, "4. Draws from the target itself", "N", counts, lab.controls(counts))
    fourth.loglog(counts, [1.5 / count**0.5 for count in counts], "k:", label="slope -1/2")
    fourth.legend(frameon=False)
    figure.savefig(picture, dpi=100)
    print(f"\nWrote {picture}")


if __name__ == "__main__":
    main()
