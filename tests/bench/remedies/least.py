"""How near reweighting comes to the least KSD, which a dense solver finds."""

import ksdmon
import numpy as np
from scipy import linalg
from speed.tables import table
from support.stein_matrix import least_ksd, stein_matrix

from remedies.targets import Array, Skewed, StudentT, Target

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
    targets: dict[str, Target] = {f"Skewed, d = {d}": Skewed(d) for d in (1, 2, 3, 10, 50)}
    targets["Student t(4), d = 5"] = StudentT(5, 4)
    table(
        ["% above the least", *draws],
        ([name, *(excess(t, *each) for each in draws.values())] for name, t in targets.items()),
    )


def least_of_many(seed: int) -> None:
    """No weights have a KSD below min(Kv) / sqrt(v'Kv), whatever v. Active sets find a good v.

    This takes about 7 GB.
    """
    target, scale = Skewed(10), np.sqrt(10)
    x = target.mean + 1.3 * (target.draw(np.random.default_rng(seed), 20_000) - target.mean)
    s = target.score(x)
    settings = ksdmon.Settings(scale="none", moments=0, lengthscale=scale)
    found = ksdmon.reweight(x, s, settings=settings, threads=1)
    matrix: Array = np.empty((len(x), len(x)))
    for first in range(0, len(x), 500):
        rows = slice(first, first + 500)
        matrix[rows] = stein_matrix(x, s, scale, rows)
    ours = np.sqrt(found.weights @ matrix @ found.weights)
    support, bound = found.weights > 0, 0.0
    for _ in range(8):
        v = np.zeros(len(x))
        factor = linalg.cho_factor(matrix[np.ix_(support, support)].T, overwrite_a=True)
        v[support] = linalg.cho_solve(factor, np.ones(support.sum()))
        product = matrix @ v
        bound = max(bound, product.min() / np.sqrt(v @ product))
        if ours < 1.002 * bound:
            break
        support = np.where(support, v > 0, product < 1)
    excess = f"at most {100 * (ours / bound - 1):.2f}% above it" if bound else "no bound was found"
    print(f"\n20,000 wide draws at d = 10: {excess}.")
