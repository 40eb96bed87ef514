"""Eight schools (Rubin, 1981) with PyMC's NUTS, stopped at the verdict."""

from typing import Any

import ksdmon
import ksdmon.pymc
import pymc as pm

MOST_DRAWS = 20_000


def eight_schools() -> Any:
    effects = [28, 8, -3, 7, -1, 1, 18, 12]
    errors = [15, 10, 16, 11, 9, 11, 10, 18]
    with pm.Model(coords={"school": list("ABCDEFGH")}) as model:
        mu = pm.Normal("mu", 0, 5)
        tau = pm.HalfNormal("tau", 5)
        offset = pm.Normal("offset", dims="school")
        pm.Normal("effect", mu + tau * offset, errors, observed=effects)
    return model


def main() -> Any:
    with ksdmon.serve(), eight_schools():
        return ksdmon.pymc.sample(MOST_DRAWS, chains=4, target_accept=0.9, random_seed=1)


if __name__ == "__main__":
    print(ksdmon.report_of(main()))
