"""Eight schools (Rubin, 1981) with NumPyro's NUTS, stopped at the verdict."""

from typing import Any

import jax
import ksdmon
import ksdmon.numpyro
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS

MOST_DRAWS = 200_000
EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
COORDS = {"school": list("ABCDEFGH")}


def eight_schools(errors: Any, effects: Any = None) -> None:
    mu = numpyro.sample("mu", dist.Normal(0, 5))
    tau = numpyro.sample("tau", dist.HalfNormal(5))
    with numpyro.plate("school", len(errors)):
        offset = numpyro.sample("offset", dist.Normal())
        theta = numpyro.deterministic("theta", mu + tau * offset)
        numpyro.sample("effect", dist.Normal(theta, errors), obs=effects)


def main() -> Any:
    kernel = NUTS(eight_schools, target_accept_prob=0.9)
    mcmc = MCMC(
        kernel, num_warmup=500, num_samples=MOST_DRAWS, num_chains=4, chain_method="vectorized"
    )
    with ksdmon.serve():
        return ksdmon.numpyro.sample(
            mcmc, jax.random.key(1), ERRORS, effects=EFFECTS, idata_kwargs={"coords": COORDS}
        )


if __name__ == "__main__":
    print(ksdmon.report_of(main()))
