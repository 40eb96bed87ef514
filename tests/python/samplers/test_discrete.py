"""Models with discrete variables, against their exact posteriors."""

import jax
import jax.numpy as jnp
import ksdmon
import ksdmon.numpyro
import ksdmon.pymc
import numpy as np
import numpyro
import numpyro.distributions as dist
import pymc as pm
import pytest
from ksdmon._inference_data import from_arrays
from numpyro.infer import HMC, MCMC, NUTS, DiscreteGibbs, DiscreteHMCGibbs, Gibbs, MixedHMC
from python.helpers import NEVER_STOPS, assert_stopped_early
from python.samplers.checks import stored
from scipy.special import expit, gammaln, softmax
from scipy.stats import norm

COUNTS = np.array([4, 5, 2, 3, 6, 3, 4, 2, 3, 1, 2, 0, 1, 2, 0, 1, 1, 0, 2, 1])
YEARS = np.arange(len(COUNTS))
# Given the first late year, each rate is Gamma(shape, rate).
SWITCHES = YEARS[1:]
SHAPES = 1 + np.array([np.cumsum(COUNTS)[:-1], COUNTS.sum() - np.cumsum(COUNTS)[:-1]])
RATES = 1 + np.array([SWITCHES, len(COUNTS) - SWITCHES])
SWITCH_MASSES = softmax((gammaln(SHAPES) - SHAPES * np.log(RATES)).sum(axis=0))

# Each is standard normal, or else normal around `shift`.
Y = np.array([-0.6, 0.3, 1.1, 1.7, 2.4, 2.9, 3.3])
SHIFTS = np.linspace(-6, 10, 4001)[:, None]
SHIFT_MASSES = softmax(
    norm.logpdf(SHIFTS[:, 0], 2, 1) + np.logaddexp(norm.logpdf(Y), norm.logpdf(Y, SHIFTS)).sum(1)
)
MEMBERSHIPS = SHIFT_MASSES @ expit(norm.logpdf(Y, SHIFTS) - norm.logpdf(Y))


@pytest.fixture(scope="module")
def change_point():
    with pm.Model() as model:
        switch = pm.DiscreteUniform("switch", 1, len(COUNTS) - 1)
        rate = pm.Exponential("rate", 1, shape=2)
        pm.Deterministic("drop", rate[0] - rate[1])
        pm.Poisson("counts", pm.math.where(switch > YEARS, rate[0], rate[1]), observed=COUNTS)
    return model


def mixture():
    shift = numpyro.sample("shift", dist.Normal(2, 1))
    with numpyro.plate("rows", len(Y)):
        z = numpyro.sample("z", dist.Bernoulli(0.5))
        numpyro.sample("y", dist.Normal(z * shift, 1), obs=jnp.asarray(Y))


def assert_is_precise(report, truths):
    assert [each.name for each in report.precisions] == list(truths)
    for each in report.precisions:
        assert each.is_met
        assert each.estimate == pytest.approx(truths[each.name], abs=3.5 * each.standard_error)
    assert "conditional_scores" in [warning.code for warning in report.warnings]


def test_a_change_point_in_pymc(default_server, change_point):
    settings = ksdmon.Settings(target_mcse={"switch": 0.15, "drop": 0.04})
    options = {"tune": 300, "chains": 2, "cores": 1, "random_seed": 1, "quiet": True}
    idata = ksdmon.pymc.sample(
        20_000, model=change_point, settings=settings, compute_convergence_checks=False, **options
    )
    report = assert_stopped_early(idata, 2, 20_000)
    early, late = (SHAPES / RATES) @ SWITCH_MASSES
    assert_is_precise(report, {"switch": SWITCHES @ SWITCH_MASSES, "drop": early - late})

    live = stored(default_server, report.run)
    assert live.names == ["log(rate[0])", "log(rate[1])"]
    assert list(live.spec.quantity_names) == ["switch", "drop"]
    switch = live.quantities[1][:64, 0].astype(int)
    np.testing.assert_array_equal(switch, idata.posterior.switch[1, :64])
    expected = SHAPES.T[switch - 1] - RATES.T[switch - 1] * np.exp(live.positions[1][:64])
    np.testing.assert_allclose(live.scores[1][:64], expected, atol=1e-8)


def test_pymcs_check_judges_the_continuous_parameters(change_point):
    random = np.random.default_rng(1)
    switch = random.choice(SWITCHES, (4, 500), p=SWITCH_MASSES)
    rate = random.gamma(SHAPES.T[switch - 1], 1 / RATES.T[switch - 1])

    def fit(switch, rate):
        return from_arrays({"switch": switch, "rate": rate}, {})

    right = ksdmon.pymc.scored(fit(switch, rate), change_point)
    assert ksdmon.evaluate(right, whole=True).verdict == "converged"
    summary = ksdmon.summary(right)
    assert summary.log_evidence is None
    assert summary[0].name == "switch"
    assert summary[0].mean == pytest.approx(SWITCHES @ SWITCH_MASSES, abs=3.5 * summary[0].mean_se)

    shifted = ksdmon.pymc.check(fit(switch, rate * [1.15, 1]), change_point)
    assert shifted.verdict == "biased" and "log(rate[0])" in shifted.reason
    with pytest.raises(ValueError, match="cannot check switch"):
        ksdmon.pymc.check(fit(switch + 0.5, rate), change_point)


def test_a_mixture_in_numpyro(default_server):
    kernel = DiscreteHMCGibbs(NUTS(mixture))
    mcmc = MCMC(kernel, num_warmup=200, num_samples=100_000, progress_bar=False)
    settings = ksdmon.Settings(target_mcse={"shift": 0.01, "z[2]": 0.01})
    idata = ksdmon.numpyro.sample(mcmc, jax.random.key(1), settings=settings)
    report = assert_stopped_early(idata, 1, 100_000)
    assert_is_precise(report, {"shift": SHIFT_MASSES @ SHIFTS[:, 0], "z[2]": MEMBERSHIPS[2]})

    assert ksdmon.numpyro.check(mcmc).verdict == "converged"
    draws = jax.device_get(mcmc.get_samples())
    assert (
        ksdmon.numpyro.check(draws | {"shift": draws["shift"] + 0.2}, mixture).verdict == "biased"
    )


@pytest.mark.parametrize(
    "kernel",
    [
        MixedHMC(HMC(mixture, trajectory_length=1.0), num_discrete_updates=4),
        Gibbs([(NUTS(mixture), ["shift"]), (DiscreteGibbs(mixture), None)]),
    ],
    ids=["mixed", "discrete last"],
)
def test_numpyros_scores_are_given_the_draws_own_sites(default_server, monitor_warnings, kernel):
    mcmc = MCMC(
        kernel,
        num_warmup=30,
        num_samples=64,
        num_chains=2,
        chain_method="sequential",
        progress_bar=False,
    )
    idata = ksdmon.numpyro.sample(mcmc, jax.random.key(1), settings=NEVER_STOPS)
    live = stored(default_server, ksdmon.report_of(idata).run)
    z, shift = live.quantities[1], live.positions[1]
    np.testing.assert_array_equal(z, idata.posterior.z[1])
    assert len(np.unique(z, axis=0)) > 1
    expected = 2 - shift + (z * (Y - shift)).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(live.scores[1], expected, atol=1e-4)
