"""A hand-written Langevin sampler (MALA), stopped once its draws have converged."""

import ksdmon
import numpy as np
from numpy.typing import NDArray

SCALES = np.array([1.0, 1.5, 0.8])
STEP = 0.5
MOST_DRAWS = 1_000_000


def log_density_and_score(x: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
    return -0.5 * float(np.sum((x / SCALES) ** 2)), -x / SCALES**2


def main() -> tuple[int, ksdmon.Report | None]:
    rng = np.random.default_rng(1)
    x = rng.normal(size=3)
    log_density, score = log_density_and_score(x)
    draws = 0
    with ksdmon.serve(), ksdmon.Run("mala", parameter_names=["a", "b", "c"]) as run:
        while draws < MOST_DRAWS and not run.should_stop():
            noise = rng.normal(size=3)
            y = x + STEP * score + np.sqrt(2 * STEP) * noise
            log_density_y, score_y = log_density_and_score(y)
            way_back = x - y - STEP * score_y
            correction = noise @ noise / 2 - way_back @ way_back / (4 * STEP)
            if np.log(rng.random()) < log_density_y - log_density + correction:
                x, log_density, score = y, log_density_y, score_y
            run.push(x, score, log_density=log_density)
            draws += 1
        return draws, run.finish(timeout=5)


if __name__ == "__main__":
    print(main()[1])
