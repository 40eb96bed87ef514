"""Blind round 4: 22 right and 22 wrong families, written without sight of the rule."""

from functools import cache, partial

import numpy as np
import round4_models as m
from family import Family
from scipy import special

FAMILIES = []
TARGETS = {}  # By the family's name, for checking its truth.
laplace = cache(m.laplace)

SCHOOLS = m.schools()
FEW_DATA = m.linear(m.FEW)
REGRESSION = m.linear(25)
LOGISTIC = m.logistic(40, 4)
TALL_LOGISTIC = m.logistic(400, 6)

NARROW = r"^the variance of x\d+ is too small"
WIDE = r"^the variance of x\d+ is too large"
LOST_SD = r"lost the dependence between (x5 and other parameters|x[1-4] and x5):.* spread"
LOST_TAU = r"lost the dependence between x2 and (other parameters|x[3-9]|x10):.* spread"


def declare(right, target, truth, cause="", most_seeds=1000):
    """Registers `sample(rng, target)`, which gives draws or a dict of arguments with them."""

    def register(sample):
        def make(rng):
            run = sample(rng, target)
            run = run if isinstance(run, dict) else {"x": run}
            return run if "scores" in run else run | {"scores": target.score(run["x"])}

        FAMILIES.append(Family(sample.__name__, make, right, truth, cause, most_seeds))
        TARGETS[sample.__name__] = target
        return sample

    return register


right, wrong = partial(declare, True), partial(declare, False)


def near_mode(rng, target, chains, spread=1.0):
    mode, root = laplace(target)
    return mode + spread * rng.normal(size=(chains, target.d)) @ root


def tuned_hmc(rng, target, step, leaps, chains=4, warmup=100, draws=1000):
    kernel = m.hmc(target, step, leaps, laplace(target)[1])
    return m.run(rng, kernel, near_mode(rng, target, chains), warmup, draws)


def independent(rng, target, chains=4, draws=1000):
    return target.draw(rng, chains * draws).reshape(chains, draws, target.d)


def weighted(x, log_weights):
    return {"x": x[None], "log_weights": log_weights[None]}


# Right families.


@right(SCHOOLS, "NumPyro's NUTS on a hierarchy whose log scale has a long tail and spiky scores.")
def numpyro_nuts_schools(rng, target):
    x, divergent = m.numpyro_nuts(rng, "schools")
    return {"x": x, "divergent": divergent}


@right(FEW_DATA, "NumPyro's NUTS on a regression with 9 data: a mild funnel, with heavy tails.")
def numpyro_nuts_few_data(rng, target):
    x, divergent = m.numpyro_nuts(rng, "regression")
    return {"x": x, "divergent": divergent}


@right(m.logistic(80, 25), "HMC on a skewed logistic regression: 25 coefficients and 80 data.")
def hmc_wide_logistic(rng, target):
    return tuned_hmc(rng, target, 0.45, 4)


@right(m.volatility(120), "HMC on 120 correlated, skewed log variances.")
def hmc_volatility(rng, target):
    return tuned_hmc(rng, target, 0.3, 5)


@right(
    m.mapped(m.normal(250), np.geomspace(0.1, 10, 250)[:, None] * m.rotation(250)),
    "Antithetic HMC on 250 rotated normals: means beat independent draws, and squares do not.",
)
def hmc_antithetic_250(rng, target):
    z = m.run(rng, m.hmc(m.normal(250), 0.22, 9), rng.normal(size=(4, 250)), 20, 1000)
    return z @ (np.geomspace(0.1, 10, 250)[:, None] * m.rotation(250))


@right(m.log_gamma(1, 0.7), "MALA on the log of a gamma: one long tail and one steep wall.")
def mala_log_gamma(rng, target):
    return m.run(rng, m.langevin(target, 0.7, "hastings"), target.draw(rng, 4), 50, 1500, thin=3)


@right(m.probit(50, 5), "Albert and Chib's Gibbs sampler for a probit regression.")
def gibbs_probit(rng, target):
    predictors, y = m.binary_data(50, 5)
    signed = predictors * (2 * y - 1)[:, None]
    covariance = np.linalg.inv(signed.T @ signed + np.eye(5) / 4)
    root = np.linalg.cholesky(covariance).T

    def kernel(rng, x):
        eta = x @ signed.T
        latent = eta - special.ndtri(rng.random(eta.shape) * special.ndtr(eta))
        return latent @ signed @ covariance + rng.normal(size=x.shape) @ root

    return m.run(rng, kernel, np.zeros((4, 5)), 200, 1500, thin=3)


@right(m.banana(2, 1.0), "Slice sampling of a strong bend, whose arms are seldom visited.")
def slice_banana(rng, target):
    return m.run(rng, m.slice_sweep(target, 10), target.draw(rng, 4), 20, 1500)


@right(
    m.mapped(m.double_exponential(3), m.rotation(3)),
    "Slice sampling of a rotated lasso prior: the density is continuous, and the score jumps.",
)
def slice_lasso(rng, target):
    return m.run(rng, m.slice_sweep(target, 10), target.draw(rng, 4), 20, 800)


@right(m.student(3, 4), "A thinned random walk on a t with 4 degrees: long, rare excursions.")
def random_walk_student(rng, target):
    kernel = m.random_walk(target.logp, 1.7 * np.eye(3))
    return m.run(rng, kernel, target.draw(rng, 4), 50, 1500, thin=8)


@right(REGRESSION, "32 stretch-move walkers from a small ball, declared as an ensemble.")
def ensemble_regression(rng, target):
    x = m.run(rng, m.stretch(target, 4), near_mode(rng, target, 32, 0.01), 500, 200, thin=20)
    return {"x": x, "settings": {"ensemble": True}}


@right(LOGISTIC, "40 walkers flattened step by step into one chain, with no setting to say so.")
def flattened_walkers(rng, target):
    x = m.run(rng, m.stretch(target, 3), near_mode(rng, target, 40), 300, 150, thin=8)
    return x.transpose(1, 0, 2).reshape(1, -1, target.d)


@right(m.poisson_hierarchy(20), "600 warmed HMC chains of 6 draws, on a Poisson hierarchy.")
def short_chains_hierarchy(rng, target):
    start = np.r_[2, 0, np.full(20, 2)] + rng.normal(size=(600, 22)) * np.r_[0.2, 0.1, np.ones(20)]
    kernel = m.hmc(target, 0.07, 12)
    return m.run(rng, kernel, m.run(rng, m.hmc(target, 0.02, 10), start, 30, 1)[:, 0], 60, 6)


@right(LOGISTIC, "Tempered SMC: 3,000 particles in order of ancestry, five moves after resampling.")
def smc_logistic(rng, target):
    return m.smc(rng, target, 3000, 5)[None]


@right(FEW_DATA, "Importance sampling from a wide t: far draws have huge scores and no weight.")
def importance_few_data(rng, target):
    return weighted(*m.importance(rng, target, 6000, 3, 1.5))


@right(REGRESSION, "6,000 draws resampled from 3,000 weighted ones, and shuffled into 4 chains.")
def resampled_regression(rng, target):
    x, log_weights = m.importance(rng, target, 3000, 5, 1.2)
    return rng.permutation(x[m.systematic(rng, log_weights, 6000)]).reshape(4, 1500, target.d)


@right(
    m.mapped(m.normal(5), np.triu(np.ones((5, 5)))),
    "Nested sampling with 400 live points: in order of likelihood, with noisy volumes.",
)
def nested_sampling(rng, target):
    z, log_weights = m.nested(rng, 5, 400, 400)
    return weighted(z @ np.triu(np.ones((5, 5))), log_weights)


@right(m.funnel(10, 3), "Independent draws of Neal's funnel, judged on the centred scale.")
def exact_funnel(rng, target):
    return independent(rng, target)


@right(m.student(8, 1.5), "Independent draws of an 8-dimensional t that has no variance.")
def exact_student_no_variance(rng, target):
    return independent(rng, target)


@right(
    m.dirichlet(np.array([0.1, 0.1, 0.3, 0.5, 1.1, 4.1, 20.1, 0.2])),
    "Conjugate draws of sparse shares as log ratios: ridges, and scores that are mostly flat.",
)
def exact_sparse_dirichlet(rng, target):
    return independent(rng, target)


@right(TALL_LOGISTIC, "Right HMC draws with scores from batches of 40 in 400, not declared noisy.")
def hmc_minibatch_scores(rng, target):
    x = tuned_hmc(rng, target, 0.6, 3)
    return {"x": x, "scores": m.minibatch_score(rng, x, 400, 40)}


@right(m.log_gamma(12, 2), "Four right chains, each restarted with its seed: all is said twice.")
def replayed_chains(rng, target):
    x = m.run(rng, m.hmc(target, 0.3, 4), target.draw(rng, 4), 20, 700)
    return np.concatenate([x, x], 1)


# Wrong families: real libraries' fits.


@wrong(
    SCHOOLS,
    "PyMC's mean-field ADVI: x2 (log tau) has 0.65 of its variance and no skew, x3 to x10 about "
    "1.1 of theirs, and a correlation is off by 0.2.",
    cause=rf"skew of x2 is wrong.*further to the right|{LOST_TAU}",
    most_seeds=3,
)
def pymc_mean_field_schools(rng, target):
    return m.pymc_advi(rng, "schools", "advi")


@wrong(
    FEW_DATA,
    "PyMC's full-rank ADVI, unfinished after 30,000 steps: x5 (log sd) is 1.1 sd high with 0.6 of"
    " its variance, and the coefficients have 2.1 to 2.9 times theirs.",
    cause=LOST_SD,
    most_seeds=3,
)
def pymc_full_rank_few_data(rng, target):
    return m.pymc_advi(rng, "regression", "fullrank_advi")


@wrong(
    FEW_DATA,
    "PyMC's Laplace fit: x5 (log sd) is 1.4 sd low with 0.4 of its variance, and the coefficients"
    " have 0.27 of theirs.",
    cause=LOST_SD,
    most_seeds=3,
)
def pymc_laplace_few_data(rng, target):
    return m.pymc_laplace(rng, "regression")


@wrong(
    SCHOOLS,
    "PyMC's Pathfinder: x1 (mu) is 0.9 sd low with 0.15 to 0.2 of its variance, and x2 (log tau) "
    "0.3 to 0.5 sd high with 0.3 to 0.5 of its.",
    cause=r"^the variance of x[12] is too small",
    most_seeds=3,
)
def pymc_pathfinder_schools(rng, target):
    return m.pymc_pathfinder(rng, "schools")


@wrong(
    FEW_DATA,
    "PyMC's Pathfinder: x5 (log sd) is 0.55 to 0.8 sd low, and the variances are 0.2 to 0.6 of "
    "the target's.",
    cause=rf"{NARROW}|^a combination of .* varies too little|{LOST_SD}",
    most_seeds=3,
)
def pymc_pathfinder_few_data(rng, target):
    return m.pymc_pathfinder(rng, "regression")


@wrong(
    FEW_DATA,
    "NumPyro's mean-field ADVI: variances are 0.5, 0.18, 0.21, 0.43 and 0.43 of the target's, and"
    " correlations of up to 0.7 are lost.",
    cause=LOST_SD,
    most_seeds=4,
)
def numpyro_mean_field_few_data(rng, target):
    return m.numpyro_fit(rng, "regression", "AutoNormal")


@wrong(
    SCHOOLS,
    "NumPyro's full-rank ADVI: x2 (log tau) has 0.4 of its variance and no skew. Other moments "
    "are right.",
    cause=LOST_TAU,
    most_seeds=4,
)
def numpyro_full_rank_schools(rng, target):
    return m.numpyro_fit(rng, "schools", "AutoMultivariateNormal")


@wrong(
    SCHOOLS,
    "NumPyro's Laplace fit: x2 (log tau) is 2.2 sd high, x1 0.9 sd low with 2.2 times its "
    "variance, x3 to x10 have 0.14 to 0.36 of theirs, and correlations are off by up to 0.9.",
    cause=LOST_TAU,
    most_seeds=3,
)
def numpyro_laplace_schools(rng, target):
    return m.numpyro_fit(rng, "schools", "AutoLaplaceApproximation")


# Wrong families: samplers.


@wrong(
    m.mapped(m.normal(4), np.diag([1, 1, 1.5, 6])),
    "A NUTS that is not reversible: x4 has 1.55 times its variance.",
    cause=r"variance of x4 is about (4[5-9]|[5-7]\d|80)% too large|shape of x4 .* too flat a peak",
)
def nuts_forward_only(rng, target):
    return m.run(rng, m.forward_nuts(target, 0.4), target.draw(rng, 4), 50, 1000)


@wrong(
    m.student(1, 5),
    "MALA that leaves out the proposal's density: 0.47 of the variance.",
    cause=NARROW,
)
def mala_without_hastings(rng, target):
    return m.run(rng, m.langevin(target, 1.0, "metropolis"), target.draw(rng, 4), 50, 1000)


def one_pair(d, correlation):
    covariance = np.eye(d)
    covariance[0, 1] = covariance[1, 0] = correlation
    return covariance


@wrong(
    m.mapped(m.normal(40), np.linalg.cholesky(one_pair(40, 0.28)).T),
    "Gibbs updates from the last sweep's values: one correlation, of x1 and x2, is 0 and not "
    "0.28. All 40 margins are right.",
    cause=r"correlation of x1 and x2 is too low",
)
def gibbs_stale_values(rng, target):
    precision = np.linalg.inv(one_pair(40, 0.28))
    variance = 1 / np.diag(precision)

    def kernel(rng, x):
        return rng.normal(x - variance * (x @ precision), np.sqrt(variance))

    return m.run(rng, kernel, target.draw(rng, 4), 20, 1000)


@wrong(
    FEW_DATA,
    "Draws that lack the Jacobian of x5 (log sd): it is 0.34 sd low with 0.82 of its variance, "
    "and the coefficients have 0.74 of theirs.",
    cause=r"mean of x5 is too low",
)
def gibbs_without_jacobian(rng, target):
    return independent(rng, m.linear(m.FEW, jacobian=False))


@wrong(
    m.normal(150),
    "Unadjusted Langevin: each of 150 variances is 12% too large.",
    cause=r"variances are about 1[0-5]% too large on average",
)
def unadjusted_langevin_150(rng, target):
    return m.run(rng, m.langevin(target, 0.22, "none"), target.draw(rng, 4), 50, 1000, thin=4)


@wrong(
    TALL_LOGISTIC,
    "SGLD with too long a step: variances are 1.6 to 1.8 times the target's, and 2.7 times in the"
    " stiffest direction.",
    cause=r"variance of x\d is (about [5-9]\d% )?too large",
)
def sgld_logistic(rng, target):
    step = 0.0015

    def kernel(rng, x):
        return rng.normal(x + step * m.minibatch_score(rng, x, 400, 40), np.sqrt(2 * step))

    x = m.run(rng, kernel, near_mode(rng, target, 4), 200, 1200, thin=8)
    scores = m.minibatch_score(rng, x, 400, 40)
    return {"x": x, "scores": scores, "settings": {"noisy_scores": True}}


@wrong(
    LOGISTIC,
    "A stretch move with z**d for z**(d - 1): every variance is 23% too large.",
    cause=WIDE,
)
def ensemble_wrong_power(rng, target):
    x = m.run(rng, m.stretch(target, 4), near_mode(rng, target, 32), 300, 180, thin=12)
    return {"x": x, "settings": {"ensemble": True}}


@wrong(
    m.mapped(m.normal(50), np.r_[8, np.ones(49)][:, None] * m.rotation(50)),
    "500 short chains, warmed too little: one rotated direction in 50 has 0.57 of its variance, "
    "and parameters along it as little as 0.62.",
    cause=rf"{NARROW}|varies too little",
)
def short_chains_slow_direction(rng, target):
    return m.run(rng, m.hmc(target, 0.5, 3), rng.uniform(-2, 2, (500, 50)), 25, 8)


@wrong(
    LOGISTIC,
    "SMC whose moves aim at the last temperature: variances are 1.26 to 1.41 times the target's.",
    cause=WIDE,
)
def smc_lagging_temperature(rng, target):
    return m.smc(rng, target, 3000, 8, lag=True)[None]


@wrong(
    REGRESSION,
    "A narrow proposal, with the top fifth of the weights clipped: x5 (log sd) is 0.44 sd low "
    "with 0.6 of its variance, and the coefficients have 0.7 of theirs.",
    cause=rf"{NARROW}|mean of x5 is about 0\.(35|4|45|5) standard deviations too low|{LOST_SD}",
)
def importance_clipped_weights(rng, target):
    x, log_weights = m.importance(rng, target, 5000, 30, 0.9)
    return weighted(x, np.minimum(log_weights, np.quantile(log_weights, 0.8)))


@wrong(
    m.mapped(m.normal(5), np.triu(np.ones((5, 5)))),
    "Nested sampling weighted as if 400 live points were 500: every variance is 0.8 of the "
    "target's.",
    cause=NARROW,
)
def nested_wrong_live_count(rng, target):
    z, log_weights = m.nested(rng, 5, 400, 500)
    return weighted(z @ np.triu(np.ones((5, 5))), log_weights)


@wrong(
    m.funnel(6, 3),
    "HMC that sticks at a funnel's neck, with no divergences reported: x1 is 0.3 to 0.7 sd high "
    "with 0.35 to 0.6 of its variance, and never in its lowest 16%.",
    cause=r"funnel in x1|mean of x1 is too high|variance of x1 is too small",
)
def hmc_misses_neck(rng, target):
    start = rng.normal(size=(4, 6)) + 3 * np.eye(6)[0]
    return m.run(rng, m.hmc(target, 1.0, 8), start, 100, 1500)


@wrong(
    m.mapped(m.banana(20, 0.5), m.rotation(20)),
    "A bend in a rotated plane of 20 dimensions is lost: one direction's correlation with "
    "another's square is 0 and not 0.58. Means and covariances are right.",
    cause=r"lost the dependence between a combination.*one bends with the other",
)
def rotated_bend_lost(rng, target):
    z = m.banana(20, 0.5).draw(rng, 4000)
    z[:, 1] = rng.permutation(z[:, 1])
    return (z @ m.rotation(20)).reshape(4, 1000, 20)


@wrong(
    m.student(10, 6),
    "A multivariate t drawn with a scale for each parameter, in place of one for all: margins and"
    " correlations are right, but the log squared radius has variance 0.36 and not 0.61.",
    cause=r"joint spread is wrong: the draws have too light tails|extreme together",
)
def gibbs_unshared_scale(rng, target):
    return rng.standard_t(6, (4, 1000, 10))
