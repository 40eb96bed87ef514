"""One logistic regression with BlackJAX's NUTS and with its SGLD, each stopped at the verdict."""

from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import ksdmon
import ksdmon.blackjax
import numpy as np

MOST_DRAWS = 200_000
ROWS = 1000
TOO_LONG_A_STEP = 5e-3

rng = np.random.default_rng(1)
features = rng.normal(size=(ROWS, 2))
labels = rng.random(ROWS) < 1 / (1 + np.exp(-0.5 - features @ [1.0, -1.0]))
DATA = (features, labels)
START = {"intercept": np.zeros(4), "slopes": rng.normal(size=(4, 2))}  # Four chains.


def log_prior(position: Any) -> Any:
    return -(position["intercept"] ** 2 + jnp.sum(position["slopes"] ** 2)) / 50


def log_likelihood(position: Any, rows: Any) -> Any:
    x, y = rows
    logit = position["intercept"] + x @ position["slopes"]
    return jnp.sum(y * logit - jnp.logaddexp(0, logit))


def log_density(position: Any) -> Any:
    return log_prior(position) + log_likelihood(position, DATA)


def with_nuts() -> Any:
    with ksdmon.serve():
        return ksdmon.blackjax.nuts(jax.random.key(1), log_density, START, draws=MOST_DRAWS)


def with_sgld(step_size: float = 3e-4) -> Any:
    gradient = blackjax.sgmcmc.gradients.grad_estimator(log_prior, log_likelihood, ROWS)
    with ksdmon.serve():
        return ksdmon.blackjax.sgld(
            jax.random.key(1),
            gradient,
            START,
            DATA,
            batch_size=500,
            step_size=step_size,
            thinning=20,
            draws=MOST_DRAWS,
        )


if __name__ == "__main__":
    print(ksdmon.report_of(with_nuts()))
    print(ksdmon.report_of(with_sgld()))
    print(ksdmon.report_of(with_sgld(TOO_LONG_A_STEP)))  # Stopped as biased.
