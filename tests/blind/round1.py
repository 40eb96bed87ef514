"""The first blind round: samplers written from the claims alone. Sizes are in the target's sds."""

from functools import cache

import jax
import numpy as np
import round1_models as m
from family import Family
from round1_models import SIZE
from scipy import special, stats

FAMILIES: list[Family] = []
LOGISTIC = m.logistic(200, 6, 0.6, 0.7, 2.5)
SEPARATED = m.logistic(30, 4, 0.3, 2.5, 5.0)
SMALL = m.logistic(40, 3, 0.3, 0.8, 2.5)
TALL = m.logistic(1000, 5, 0.2, 0.5, 2.5)
SCHOOLS, CENTRED = m.schools(False), m.schools(True)
GROUPS, VOLATILITY = m.poisson_groups(30), m.volatility(100)
WALKERS = m.autoregression(5, 0.9)


def add(name, right, truth, make, cause="", seeds=1000):
    FAMILIES.append(Family(f"r1_{name}", make, right, truth, cause, seeds))


def family(right, truth, target, cause="", seeds=1000):
    """Declares a function of a target and a generator, which gives draws or a whole run."""

    def declare(sampler):
        def make(rng):
            run = sampler(target, rng)
            return run if isinstance(run, dict) else target.run(run)

        make.target = target
        add(sampler.__name__, right, truth, make, cause, seeds)
        return sampler

    return declare


def exact(name, truth, target, size=SIZE):
    def sampler(target, rng):
        return target.exact(rng, size)

    sampler.__name__ = name
    family(True, truth, target)(sampler)


def gaussian(rng, mean, root, size=SIZE):
    return mean + rng.normal(size=(*size, len(mean))) @ root


def student_proposal(target, rng, size, width):
    """Draws from a t about the mode, and their log weights."""
    mode, root = m.laplace(target)
    proposal = m.student(target.d, 5)
    z = proposal.exact(rng, size)
    x = mode + width * z @ root
    return x, target.at(x)[0] + (5 + target.d) / 2 * np.log1p((z**2).sum(-1) / 5)


def batch_score(target, rng, x, batch):
    rows = target.signed[rng.integers(len(target.y), size=(*x.shape[:-1], batch))]
    pull = special.expit(-np.einsum("...bd,...d->...b", rows, x))
    return np.einsum("...bd,...b->...d", rows, pull) * len(target.y) / batch - x / target.prior**2


exact("cauchy", "No mean, in one dimension.", m.student(1, 1))
exact("funnel", "Neal's funnel: the scores' variance is in rare draws.", m.funnel(10, 3))
exact("rotated_banana", "A sharp bend, rotated.", m.mapped(m.banana(8, 2), m.rotation(8)))
exact("sparse_rates", "Logs of gammas, shapes from 0.05.", m.log_gamma(np.geomspace(0.05, 5, 40)))
exact("long_series", "500 parameters, correlation 0.99.", m.autoregression(500, 0.99), (4, 1000))
exact("spike_and_slab", "Half of the mass is in a spike of sd 0.02.", m.spike_and_slab(12, 0.02))
ODD = m.mapped(m.autoregression(7, 0.999), np.diag(np.logspace(-6, 6, 7)), np.logspace(-3, 9, 7))


@family(True, "Scales from 1e-6 to 1e6, far from zero, stored in single precision.", ODD)
def odd_scales(target, rng):
    run = target.run(target.exact(rng, SIZE))
    return {name: value.astype(np.float32) for name, value in run.items()}


@family(True, "NumPyro's NUTS on the non-centred eight schools.", SCHOOLS, seeds=3)
def numpyro_nuts(target, rng):
    from numpyro import infer

    kernel = infer.NUTS(potential_fn=lambda x: -target.logp(x), target_accept_prob=0.95)
    mcmc = infer.MCMC(
        kernel,
        num_warmup=500,
        num_samples=1500,
        num_chains=4,
        chain_method="vectorized",
        progress_bar=False,
    )
    mcmc.run(m.key_of(rng), init_params=rng.normal(size=(4, target.d)))
    return target.run(
        mcmc.get_samples(True), divergent=np.array(mcmc.get_extra_fields(True)["diverging"])
    )


@family(True, "PyMC's NUTS on a skewed, nearly separated logistic model.", SEPARATED, seeds=3)
def pymc_nuts(target, rng):
    import pymc as pm

    with m.pymc_model(target):
        fit = pm.sample(1200, tune=500, chains=4, cores=1, random_seed=rng, progressbar=False)
    return fit.posterior["beta"].values


@family(True, "BlackJAX's NUTS on a Poisson model with 30 groups.", GROUPS)
def nuts_groups(target, rng):
    return m.nuts(target, rng, 2500)


@family(True, "BlackJAX's NUTS on stochastic volatility, d = 102.", VOLATILITY, seeds=6)
def nuts_volatility(target, rng):
    return m.nuts(target, rng, 1000)


@family(True, "A slow random walk, started 5 sds away, with its transient kept.", LOGISTIC)
def slow_walk(target, rng):
    mode, root = m.laplace(target)
    return m.metropolis(target, rng, gaussian(rng, mode, 5 * root, (4,)), 15000, 0.45 * root)


@family(True, "HMC on a t with 4 degrees of freedom, d = 30: a slow radius.", m.student(30, 4))
def student_hmc(target, rng):
    return m.hamiltonian(target, rng, target.exact(rng, (4,)), 2500, 0.45, 6)


@family(True, "HMC near half a period: means mix fast and squares slowly.", m.normal(50))
def antithetic_hmc(target, rng):
    return m.hamiltonian(target, rng, target.exact(rng, (4,)), 2500, 0.55, 6)


@family(True, "Importance weights from a wide t on a skewed posterior.", SEPARATED)
def importance(target, rng):
    x, log_weights = student_proposal(target, rng, (1, 10000), 1.6)
    return target.run(x, log_weights=log_weights)


@family(True, "12000 draws resampled from 3000 weighted ones, cut into four chains.", SMALL)
def resampled(target, rng):
    x, log_weights = student_proposal(target, rng, (3000,), 1.5)
    return rng.choice(x, (4, 3000), p=special.softmax(log_weights))


@family(True, "Tempered SMC, with the copies of a particle side by side.", SMALL)
def smc(target, rng):
    return m.tempered_smc(target, rng, 1)


@family(True, "Nested sampling in a ball, with 600 live points and estimated volumes.", m.normal(6))
def nested(target, rng):
    radius = 12 * np.exp(-np.cumsum(rng.exponential(size=13000)) / 600 / target.d)
    z = rng.normal(size=(1, len(radius), target.d))
    x = z / np.linalg.norm(z, axis=-1, keepdims=True) * radius[:, None]
    return target.run(x, log_weights=(-(radius**2) / 2 - np.arange(len(radius)) / 600)[None])


@family(True, "32 walkers, declared, started in a small ball.", WALKERS)
def ensemble(target, rng):
    x = m.stretch(target, rng, rng.normal(0, 0.01, (32, 5)), 3000, 4)
    return target.run(x, settings={"ensemble": True})


@family(True, "32 walkers, flattened step by step and not declared.", m.banana(4, 0.3))
def flat_walkers(target, rng):
    x = m.stretch(target, rng, target.exact(rng, (32,)), 2000, 3)
    return x.swapaxes(0, 1).reshape(1, -1, target.d)


@family(True, "1024 MALA chains of 12 draws, in stationarity.", m.log_gamma(np.linspace(1, 4, 10)))
def short_chains(target, rng):
    return m.hamiltonian(target, rng, target.exact(rng, (1024,)), 12, 0.5)


@family(True, "Metropolis draws whose scores come from batches of 5%, not declared.", TALL)
def batch_scores(target, rng):
    mode, root = m.laplace(target)
    x = m.metropolis(target, rng, gaussian(rng, mode, root, (4,)), 7500, root)[:, ::3]
    return {"x": x, "scores": batch_score(target, rng, x, 50)}


@family(
    False,
    "Mean field: variances 30-41% low, correlations up to 0.4 lost.",
    LOGISTIC,
    "correlations are wrong.*sum of all.*too much|variance.*too small",
)
def pymc_advi(target, rng):
    return gaussian(rng, *m.pymc_fit(target, "advi"))


@family(
    False,
    "x2's variance is 23% low and its skew of -1.3 is lost.",
    SCHOOLS,
    "lost the dependence between x2|lower tail of x2 is too light|skew of x2",
)
def pymc_full_rank(target, rng):
    return gaussian(rng, *m.pymc_fit(target, "fullrank_advi"))


@family(
    False,
    "Means 0.4-0.8 low, variances up to 46% low.",
    SEPARATED,
    "mean.*too low|variance.*too small|lost the dependence|wrong distances",
)
def pymc_laplace(target, rng):
    return gaussian(rng, *m.pymc_fit(target, "laplace"))


@family(
    False,
    "x3's variance is 56% low, the average 11% low; bends are lost.",
    GROUPS,
    "lost the dependence between x3 |variance of x3 .*too small",
)
def auto_full_rank(target, rng):
    return m.numpyro_fit(target, "AutoMultivariateNormal")(m.key_of(rng))


@family(
    False,
    "Means: x1 1.5 high, x2 3.3 low. Their variances are 70-76% low.",
    VOLATILITY,
    "mean of x[12] |lost the dependence|skew of (the sum|a combination)",
)
def auto_low_rank(target, rng):
    return m.numpyro_fit(target, "AutoLowRankMultivariateNormal")(m.key_of(rng))


@cache
def pathfinder_fit(target):
    from blackjax.vi import pathfinder

    state, _ = pathfinder.approximate(jax.random.key(0), target.logp, np.full(target.d, 0.1))
    return jax.jit(lambda key: pathfinder.sample(key, state, 8000)[0])


@family(
    False,
    "x3's mean is 5.9 high, the average variance 76% low.",
    GROUPS,
    "mean of x3 .*too high|variances.*too small|lost the dependence between x3 ",
)
def pathfinder(target, rng):
    return pathfinder_fit(target)(m.key_of(rng)).reshape(*SIZE, -1)


@family(
    False,
    "Too long a step: variances 32-67% high.",
    TALL,
    "variance of x[34] is (about [5-8].% )?too large",
)
def sgld(target, rng):
    x, draws, scores = gaussian(rng, *m.laplace(target), (4,)), [], []
    for _ in range(5000):
        draws.append(x)
        scores.append(batch_score(target, rng, x, 100))
        x = x + 7e-4 * scores[-1] + np.sqrt(14e-4) * rng.normal(size=x.shape)
    return {
        "x": np.stack(draws, 1),
        "scores": np.stack(scores, 1),
        "settings": {"noisy_scores": True},
    }


@family(
    False,
    "Misses the neck: x2's variance is 33-67% low, its mean up to 0.4 high.",
    CENTRED,
    "funnel in x2|lower tail of x2|variance of x2 .*too small",
)
def centred_nuts(target, rng):
    return m.nuts(target, rng, 2500, 0.7)["x"]


STIFF = m.mapped(m.normal(60), np.r_[0.4, np.ones(59)][:, None] * m.rotation(60))


@family(
    False,
    "No rejections: variance 90% high on a rotated axis, 8% on others.",
    STIFF,
    "combination.*varies too much|variances.*too large",
)
def unadjusted(target, rng):
    return m.hamiltonian(target, rng, target.exact(rng, (4,)), 2500, 0.55, 3, adjust=False)


@family(
    False,
    "A power of 0.87: every variance is 15% too large.",
    m.autoregression(200, 0.7),
    "variances.*too large",
)
def tempered(target, rng):
    return target.exact(rng, (4, 1000)) / np.sqrt(0.87)


@family(
    False,
    "No Jacobian for x17: mean 0.36 low, variance 13% high.",
    m.log_gamma(np.full(30, 9.0)),
    "mean of x17 .*too low",
)
def lost_jacobian(target, rng):
    return np.log(rng.gamma(9.0 - (np.arange(30) == 16), size=(*SIZE, 30)))


@family(
    False,
    "Draws beyond 3.5 are dropped: variances 35% low.",
    m.student(3, 4),
    "too light|variance.*too small|wrong distances",
)
def light_tails(target, rng):
    x = target.exact(rng, (20000,))
    return x[np.abs(x).max(-1) < 3.5][:8000].reshape(*SIZE, 3)


@family(
    False,
    "Right margins; sizes correlate by 0, not 0.21.",
    m.student(10, 5),
    "lost the dependence.*extreme together|joint spread.*too light",
)
def lost_common_scale(target, rng):
    return rng.standard_t(5, (*SIZE, target.d))


@family(
    False,
    "Right margins; sizes correlate by 0.38, not 0.",
    m.normal(6),
    "joint spread.*(too heavy|wrong distances)|dependence.*target lacks",
)
def t_copula(target, rng):
    return stats.norm.ppf(stats.t.cdf(m.student(6, 2).exact(rng, SIZE), 2))


@family(
    False,
    "Right covariance; a rotated correlation of 0.58 with a square is lost.",
    m.mapped(m.banana(25, 0.5), m.rotation(25)),
    "lost the dependence.*bend",
)
def lost_bend(target, rng):
    x = m.banana(25, 0.5).exact(rng, SIZE)
    x[..., 1] = rng.permuted(x[..., 1], axis=1)
    return x @ m.rotation(25)


@family(
    False,
    "x41 and x201 of 300 share noise: a correlation of 0.4, not 0.",
    m.normal(300),
    "correlation of x41 and x201 .*too high",
)
def shared_noise(target, rng):
    x = target.exact(rng, (4, 1000))
    x[..., 200] = 0.4 * x[..., 40] + np.sqrt(0.84) * x[..., 200]
    return x


@family(
    False,
    "Gibbs on stale values: correlation 0, not 0.6.",
    m.autoregression(2, 0.6),
    "correlation of x1 and x2 .*too low",
)
def stale_gibbs(target, rng):
    x = 0.8 * rng.normal(size=(4, 2500, 2))
    for i in range(1, 2500):
        x[:, i] += 0.6 * x[:, i - 1, ::-1]
    return x


@family(
    False,
    "Every mean is 0.3 too high, along the widest axis.",
    m.autoregression(40, 0.995),
    r"mean of x\d+ is (about 0\.[23]\d? standard deviations )?too high",
)
def ridge_shift(target, rng):
    return target.exact(rng, SIZE) + 0.3


@family(
    False,
    "Squared weights: variances 30% low.",
    SMALL,
    "variances are (about (25|3.)% )?too small|too light tails",
)
def weights_twice(target, rng):
    x, log_weights = student_proposal(target, rng, (1, 8000), 1.5)
    return target.run(x, log_weights=2 * log_weights)


@family(
    False,
    "A power of d - 2 in the stretch move: variances 18% low.",
    WALKERS,
    r"variance of x\d is (about (1[3-9]|20)% )?too small",
)
def stretch_power(target, rng):
    x = m.stretch(target, rng, target.exact(rng, (32,)), 2500, 3)
    return target.run(x, settings={"ensemble": True})


@family(
    False,
    "512 chains stop too soon: x1's variance is 47% low.",
    m.mapped(m.normal(10), np.diag(np.r_[12.0, np.ones(9)])),
    "variance of x1 .*too small|disagree about x1",
)
def short_unmixed(target, rng):
    return m.hamiltonian(target, rng, rng.uniform(-2, 2, (512, 10)), 60, 0.9, 2)[:, 40:]


@family(
    False,
    "All pairs are right, but x2 x4 x6 has a mean of 0.36, not 0.",
    m.normal(8),
    "x2, x4 and x6",
)
def spurious_interaction(target, rng):
    x = target.exact(rng, SIZE)
    x[..., 5] = np.where(
        rng.random(SIZE) < 0.7, np.copysign(x[..., 5], x[..., 1] * x[..., 3]), x[..., 5]
    )
    return x
