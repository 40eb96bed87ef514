"""Is ADVI good enough for this regression? Its posterior is known, so the answer can be checked."""

from typing import Any

import ksdmon.pymc
import numpy as np
import pymc as pm

METALS = ["gold", "silver", "tin"]

rng = np.random.default_rng(1)
X = rng.normal(size=(100, 3))
Y = X @ [3.0, 0.2, -0.1] + rng.normal(size=100)
COVARIANCE = np.linalg.inv(X.T @ X + np.eye(3) / 100)
MEAN = COVARIANCE @ X.T @ Y


def regression() -> Any:
    with pm.Model(coords={"metal": METALS}) as model:
        mu = pm.Normal("mu", 0, 10, dims="metal")
        pm.Normal("y", X @ mu, 1, observed=Y)
    return model


def main(steps: int = 10_000) -> tuple[Any, ksdmon.Report]:
    with regression() as model:
        idata = pm.fit(steps, random_seed=1, progressbar=False).sample(4000, random_seed=1)
    return idata, ksdmon.pymc.check(idata, model)


if __name__ == "__main__":
    print(main()[1])
