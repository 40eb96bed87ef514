"""Tempered SMC gets the weights of two modes wrong. ksdmon sees that, and mends them.

The data tell only the square of theta, and the prior favours its positive root. The schedule
of temperatures is hasty, so few particles decide how many end up at each root.
"""

import blackjax
import jax
import jax.numpy as jnp
import ksdmon
import ksdmon.blackjax
import numpy as np
from blackjax.smc import resampling
from jax.scipy.stats import norm

Position = dict[str, jax.Array]
PARTICLES = 4000
PRIOR_MEAN = 0.2
TEMPERATURES = (0.3, 1.0, 1.0)


def log_prior(position: Position) -> jax.Array:
    return norm.logpdf(position["theta"], PRIOR_MEAN) + norm.logpdf(position["beta"]).sum()


def log_likelihood(position: Position) -> jax.Array:
    of_beta = norm.logpdf(0.5, position["beta"], 0.15).sum()
    return norm.logpdf(4.0, position["theta"] ** 2, 0.4) + of_beta


def log_density(position: Position) -> jax.Array:
    return log_prior(position) + log_likelihood(position)


def true_mass_of_positive_root() -> float:
    theta = np.linspace(-4, 4, 8000)
    density = np.exp(-((theta - PRIOR_MEAN) ** 2) / 2 - ((4 - theta**2) / 0.4) ** 2 / 2)
    return float(density[theta > 0].sum() / density.sum())


def run_smc(key: jax.Array) -> blackjax.smc.tempered.TemperedSMCState:
    moves = {"step_size": 0.05, "inverse_mass_matrix": jnp.ones(4), "num_integration_steps": 4}
    smc = blackjax.tempered_smc(
        log_prior,
        log_likelihood,
        blackjax.hmc.build_kernel(),
        blackjax.hmc.init,
        blackjax.smc.extend_params(moves),
        resampling.systematic,
        num_mcmc_steps=20,
    )
    start, *keys = jax.random.split(key, 1 + len(TEMPERATURES))
    normals = jax.random.normal(start, (PARTICLES, 4))
    state = smc.init({"theta": PRIOR_MEAN + normals[:, 0], "beta": normals[:, 1:]})
    step = jax.jit(smc.step)
    for own, temperature in zip(keys, TEMPERATURES, strict=True):
        state, _ = step(own, state, temperature)
    return state


def main() -> tuple[ksdmon.Report, ksdmon.Summary]:
    draws = ksdmon.blackjax.scored(run_smc(jax.random.key(2)), log_density)
    report = ksdmon.evaluate(draws)
    print(report)
    summary = ksdmon.summary(draws)
    print(summary)
    print(f"The positive root's true mass is {true_mass_of_positive_root():.3f}")
    return report, summary


if __name__ == "__main__":
    main()
