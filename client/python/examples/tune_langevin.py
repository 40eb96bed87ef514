"""Tunes the step of unadjusted Langevin, which has no acceptance rate to go by.

A small step mixes slowly and a large one is biased. `ksdmon.compare` weighs the two from the draws
and their scores alone. This target's moments are known, so its choice can be checked.
"""

import ksdmon
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Runs = dict[str, tuple[Array, Array]]

SCALES = np.linspace(0.5, 1.0, 10)  # Of independent logistic variables.
STEPS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
CHAINS, DRAWS = 4, 1000


def score(x: Array) -> Array:
    return -np.tanh(x / SCALES / 2) / SCALES


def sample_each_step(rng: np.random.Generator) -> Runs:
    steps = np.array(STEPS)[:, None, None]
    x = np.empty((len(STEPS), CHAINS, DRAWS, len(SCALES)))
    point = rng.normal(size=x[:, :, 0].shape)
    for draw in range(DRAWS):
        point = point + steps * score(point) + np.sqrt(2 * steps) * rng.normal(size=point.shape)
        x[:, :, draw] = point
    return {f"step {step}": (own, score(own)) for step, own in zip(STEPS, x, strict=True)}


def rank(runs: Runs) -> ksdmon.Comparison:
    return ksdmon.compare(runs)


def true_error(x: Array) -> float:
    """The root mean square of the means' and deviations' errors, in standard deviations."""
    z = x.reshape(-1, len(SCALES)) / (SCALES * np.pi / np.sqrt(3))
    return float(np.sqrt(np.mean(z.mean(axis=0) ** 2 + (z.std(axis=0) - 1) ** 2)))


def main() -> ksdmon.Comparison:
    runs = sample_each_step(np.random.default_rng(1))
    comparison = rank(runs)
    print(comparison)
    for name, (x, _) in runs.items():
        print(f"The true error of {name} is {true_error(x):.3f}")
    return comparison


if __name__ == "__main__":
    main()
