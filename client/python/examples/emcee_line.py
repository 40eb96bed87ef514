"""A straight line of unknown scatter, fitted by emcee until the verdict."""

from typing import Any

import emcee
import ksdmon
import ksdmon.emcee
import numpy as np

MOST_DRAWS = 50_000
NAMES = ["intercept", "slope", "log_scatter"]  # The logarithm, as parameters must be unbounded.

rng = np.random.default_rng(1)
X = rng.uniform(-2, 2, size=50)
Y = 1 + 2 * X + rng.normal(scale=0.5, size=X.size)


def log_prob(theta: Any, x: Any, y: Any) -> Any:
    z = (y - theta[0] - theta[1] * x) / np.exp(theta[2])
    return -z @ z / 2 - len(x) * theta[2]


def score(theta: Any, x: Any, y: Any) -> Any:
    scatter = np.exp(theta[2])
    z = (y - theta[0] - theta[1] * x) / scatter
    return np.array([z.sum() / scatter, z @ x / scatter, z @ z - len(x)])


def main() -> Any:
    sampler = emcee.EnsembleSampler(16, 3, log_prob, args=(X, Y))
    start = emcee.State(
        rng.normal(size=(16, 3)) / 10, random_state=np.random.RandomState(1).get_state()
    )
    with ksdmon.serve():
        return ksdmon.emcee.sample(sampler, start, MOST_DRAWS, score=score, parameter_names=NAMES)


if __name__ == "__main__":
    print(ksdmon.report_of(main()))
