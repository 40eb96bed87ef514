"""A linear regression, written in PyMC and sampled by nutpie until the verdict."""

from typing import Any

import ksdmon
import ksdmon.nutpie
import numpy as np
import nutpie
import pymc as pm

MOST_DRAWS = 200_000

rng = np.random.default_rng(1)
X = rng.normal(size=2000)
Y = 1 + 2 * X + rng.normal(scale=0.5, size=X.size)


def compile_regression() -> Any:
    with pm.Model(coords={"term": ["intercept", "slope"]}) as model:
        beta = pm.Normal("beta", 0, 10, dims="term")
        sigma = pm.HalfNormal("sigma", 1)
        pm.Normal("y", beta[0] + beta[1] * X, sigma, observed=Y)
    return nutpie.compile_pymc_model(model)


def main(compiled_model: Any) -> Any:
    with ksdmon.serve():
        return ksdmon.nutpie.sample(compiled_model, draws=MOST_DRAWS, chains=4, seed=1)


if __name__ == "__main__":
    print(ksdmon.report_of(main(compile_regression())))
