"""A linear regression in Stan: sampled until the verdict, and approximated by Laplace's method."""

from pathlib import Path
from typing import Any

import cmdstanpy
import ksdmon
import ksdmon.stan
import numpy as np

MOST_DRAWS = 200_000
PROGRAM = Path(__file__).with_name("regression.stan")

rng = np.random.default_rng(1)
X = np.column_stack([np.ones(20), rng.normal(size=20)])
DATA = {"N": 20, "K": 2, "X": X, "y": X @ [1.0, 2.0] + rng.normal(scale=0.5, size=20)}


def sample(model: Any) -> Any:
    with ksdmon.serve():
        return ksdmon.stan.sample(model, DATA, iter_sampling=MOST_DRAWS, seed=1)


def approximate(model: Any) -> tuple[Any, ksdmon.Report]:
    fit = model.laplace_sample(DATA, draws=2000, seed=1)
    return fit, ksdmon.stan.check(fit, model, DATA)


if __name__ == "__main__":
    model = cmdstanpy.CmdStanModel(stan_file=PROGRAM)
    print(ksdmon.report_of(sample(model)))
    print(approximate(model)[1])  # Biased: with so few observations, sigma is not normal.
