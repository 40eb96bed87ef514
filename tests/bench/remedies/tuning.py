"""The example that tunes unadjusted Langevin's step, over many seeds."""

import numpy as np
import tune_langevin as example
from speed.tables import table

SEEDS = 50


def tuning(seed: int) -> None:
    """A step's true error is the root mean square, over the seeds, of its runs' errors."""
    errors, picks = [], []
    for k in range(SEEDS):
        runs = example.sample_each_step(np.random.default_rng([seed, k]))
        errors.append([example.true_error(x) for x, _ in runs.values()])
        picks.append(list(runs).index(example.rank(runs).best.name))
    typical = np.sqrt(np.mean(np.square(errors), axis=0))
    table(
        ["Step", *map(str, example.STEPS)],
        [["True error", *typical], ["Picked", *np.bincount(picks, minlength=len(typical))]],
    )
    own = np.array(errors)[np.arange(SEEDS), picks] / np.min(errors, axis=1)
    print(
        f"\nWithin 1.5 times the best step's error: {np.sum(typical[picks] <= 1.5 * typical.min())}"
        f" of {SEEDS} picks, and {np.sum(own <= 1.5)} by the errors of each seed's own runs."
    )
