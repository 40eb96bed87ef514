"""A Laplace approximation to Poisson rates, fitted by SVI. It is poor where the count is small."""

from typing import Any

import jax
import ksdmon.numpyro
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import SVI, Trace_ELBO, autoguide

COUNTS = np.array([400, 3, 900])  # The posterior of a rate is Gamma(1 + count, 1.01).


def rates(counts: Any) -> None:
    with numpyro.plate("site", len(counts)):
        rate = numpyro.sample("rate", dist.Gamma(1, 0.01))
        numpyro.sample("count", dist.Poisson(rate), obs=counts)


def main() -> tuple[Any, ksdmon.Report]:
    guide = autoguide.AutoLaplaceApproximation(rates)
    svi = SVI(rates, guide, numpyro.optim.Adam(0.05), Trace_ELBO())
    fit = svi.run(jax.random.key(1), 2000, COUNTS, progress_bar=False)
    draws = guide.sample_posterior(jax.random.key(2), fit.params, sample_shape=(4000,))
    return draws, ksdmon.numpyro.check(draws, rates, COUNTS)


if __name__ == "__main__":
    print(main()[1])
