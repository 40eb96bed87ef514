"""How near reweighting comes to the least KSD, which a dense solver finds."""

import ksdmon
import numpy as np
from speed.tables import table
from support.stein_matrix import least_ksd, stein_matrix

from remedies.targets import Skewed, StudentT, Target

DRAWS = 1500


def least(seed: int) -> None:
    random = np.random.default_rng(seed)

    def excess(target: Target, width: float, shift: float) -> float:
        x = target.mean + shift + width * (target.draw(random, DRAWS) - target.mean)
        s, scale = target.score(x), np.sqrt(x.shape[1])
        settings = ksdmon.Settings(scale="none", moments=0, lengthscale=scale)
        weights = ksdmon.reweight(x, s, settings=settings, threads=1).weights
        matrix = stein_matrix(x, s, scale)
        return float(100 * (np.sqrt(weights @ matrix @ weights) / least_ksd(matrix) - 1))

    draws = {"Right": (1, 0), "Wide": (1.4, 0), "Narrow": (0.6, 0), "Shifted": (1, 0.5)}
    targets: dict[str, Target] = {f"Skewed, d = {d}": Skewed(d) for d in (2, 3, 10, 50)}
    targets["Student t(4), d = 5"] = StudentT(5, 4)
    table(
        ["% above the least", *draws],
        ([name, *(excess(t, *each) for each in draws.values())] for name, t in targets.items()),
    )
