"""Is ADVI good enough for this regression? Its posterior is known, so the answer can be checked."""

from typing import Any

import ksdmon.pymc
import numpy as np
import pymc as pm

METALS = ["gold", "silver", "tin"]

rng = np.random.default_rng(1)
X = rng.normal(size=(100, 3))
X[:, 1] += 1.5 * X[:, 0]  # Silver's price follows gold's, and a mean field ignores that.
Y = X @ [0.3, 0.2, -0.1] + rng.normal(size=100)
COVARIANCE = np.linalg.inv(X.T @ X + np.eye(3) / 100)
MEAN = COVARIANCE @ X.T @ Y


def regression() -> Any:
    with pm.Model(coords={"metal": METALS}) as model:
        mu = pm.Normal("mu", 0, 10, dims="metal")
        pm.Normal("y", X @ mu, 1, observed=Y)
    return model


def main() -> tuple[Any, ksdmon.Report]:
    with regression() as model:
        optimizer = pm.adam(learning_rate=0.01)
        approximation = pm.fit(2500, obj_optimizer=optimizer, random_seed=1, progressbar=False)
        idata = approximation.sample(4000, random_seed=1)
    return idata, ksdmon.pymc.check(idata, model)


if __name__ == "__main__":
    print(main()[1])
