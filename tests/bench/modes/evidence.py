"""The evidence of real NumPyro fits, by ksdmon and by harmonic, against exact values."""

import time

import ksdmon
import numpy as np
from scipy import special, stats

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
LOG_SCALES = np.linspace(-12, 6, 1500)
_random = np.random.default_rng(0)
FEATURES = _random.normal(size=(60, 20)) + _random.normal(size=(60, 1))
RESPONSES = FEATURES @ _random.normal(size=20) + 0.5 * _random.normal(size=60)
GROUP_MEANS = _random.normal(size=50) * 1.2


def over_scale(log_likelihood, prior_scale):
    """Integrates over a half-normal scale."""
    scales = np.exp(LOG_SCALES)
    logs = [log_likelihood(s) + stats.halfnorm.logpdf(s, scale=prior_scale) for s in scales]
    return special.logsumexp(logs + LOG_SCALES) + np.log(LOG_SCALES[1] - LOG_SCALES[0])


def normal_log_density(values, covariance):
    return stats.multivariate_normal.logpdf(values, cov=covariance, allow_singular=True)


def models():
    """Each with its exact log evidence."""
    import numpyro
    from numpyro.distributions import HalfNormal, Normal

    def hierarchy(data, errors, prior_scale):
        def model():
            mean = numpyro.sample("mean", Normal(0, prior_scale))
            scale = numpyro.sample("scale", HalfNormal(prior_scale))
            z = numpyro.sample("z", Normal().expand([len(data)]))
            numpyro.sample("y", Normal(mean + scale * z, errors), obs=data)

        def given(scale):
            return normal_log_density(data, prior_scale**2 + np.diag(errors**2 + scale**2))

        return model, over_scale(given, prior_scale)

    def regression():
        slopes = numpyro.sample("slopes", Normal().expand([20]))
        noise = numpyro.sample("noise", HalfNormal(1))
        numpyro.sample("y", Normal(FEATURES @ slopes, noise), obs=RESPONSES)

    spreads, directions = np.linalg.eigh(FEATURES @ FEATURES.T)

    def given_noise(noise):
        return stats.norm.logpdf(RESPONSES @ directions, 0, np.sqrt(abs(spreads) + noise**2)).sum()

    return {
        "Eight schools": hierarchy(EFFECTS, ERRORS, 5.0),
        "Regression, 21 parameters": (regression, over_scale(given_noise, 1)),
        "Hierarchy, 52 parameters": hierarchy(GROUP_MEANS, np.full(50, 0.7), 1.0),
    }


def by_harmonic(x, log_density):
    """Its spline flow, trained on two chains and evaluated on the other two."""
    import harmonic

    chains = harmonic.Chains(x.shape[-1])
    chains.add_chains_3d(x, log_density)
    chains.split_into_blocks(20)
    trained, tested = harmonic.utils.split_data(chains, training_proportion=0.5)
    flow = harmonic.model.RQSplineModel(x.shape[-1], standardize=True, temperature=0.8)
    flow.fit(trained.samples, epochs=10)
    found = harmonic.Evidence(tested.nchains, flow)
    found.add_chains(tested)
    return -float(found.ln_evidence_inv), float(found.compute_ln_inv_evidence_errors()[1])


def by_ksdmon(draws):
    summary = ksdmon.summary(draws, threads=1, progress=False)
    return summary.log_evidence, summary.log_evidence_se


def cell(truth, estimate, *arguments):
    start = time.process_time()
    value, error = estimate(*arguments)
    found = "withheld" if value is None else f"{value - truth:+.3f} ± {error:.3f}"
    return f"{found} | {time.process_time() - start:.1f}"


def evidence(rng, _runs, _details):
    import jax
    import ksdmon.numpyro
    from numpyro.infer import MCMC, NUTS

    jax.config.update("jax_enable_x64", True)
    for name, (model, truth) in models().items():
        sizes = {"num_warmup": 500, "num_samples": 1000, "num_chains": 4}
        kernel = NUTS(model, target_accept_prob=0.9)
        fit = MCMC(kernel, **sizes, chain_method="vectorized", progress_bar=False)
        fit.run(jax.random.key(rng.integers(1000)))
        draws = ksdmon.numpyro.scored(fit, model)
        arrays = (np.asarray(draws.x, float), np.asarray(draws.log_density, float))
        print(f"| {name} | {cell(truth, by_ksdmon, draws)} | {cell(truth, by_harmonic, *arrays)} |")
