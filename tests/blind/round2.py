"""The second blind round: models, samplers and bugs that are usual in applied fields."""

from functools import partial

import numpy as np
import round2_models as m
from family import Family
from round2_models import CHAINS
from scipy import special, stats

FAMILIES: list[Family] = []
LOST = "lost the dependence between "
LOST_TAU, LOST_SIGMA = LOST + "x2 and", LOST + "(x5 and other|x[1-4] and x5)"
# A figure is true if it is within a third of the sampler's long-run error.
HALF_TOO_LARGE = r"variance of x\d is about (35|40|45|50|55|60)% too large"
CAUSES = {
    "stan_meanfield_trials": LOST_TAU,
    "stan_fullrank_trials": LOST_TAU,
    "stan_laplace_trials": LOST_TAU,
    "stan_pathfinder_trials": LOST_TAU + "|variance of x2 is too small",
    "stan_fullrank_few": LOST_SIGMA,
    "stan_laplace_few": LOST_SIGMA,
    "stan_pathfinder_few": LOST_SIGMA + r"|variance of x\d is too small",
    "numpyro_fullrank_items": LOST + r"(several|x(\d) and (other|x1\2))|skew of (many|x39 .* left)",
    "numpyro_fullrank_kinetics": LOST + "x[45] and other",
    "stretch_wrong_power": "variances? of .* too small",
    "funnel_floor": "x2.* edge|variance of x2 is too small",
    "sgld": HALF_TOO_LARGE,
    "accepted_only": "variance of x1 is too large|too flat a peak",
    "sigma_out_of_step": LOST_SIGMA,
    "unshared_student_scale": LOST + ".*extreme together|joint spread .* too light tails",
    "straightened_ridge": LOST + "a combination .* bends",
    "stale_pair": "correlation of x41 and x151 is (too low|wrong)",
    "lost_common_factor": "correlations are wrong: .* varies too little",
    "hot_swaps": HALF_TOO_LARGE + "|too heavy tails|wrong distances from their centre",
    "normal_for_student": "shape of x4 .* too light tails",
    "smc_stopped_early": "variance of x[34] is too large|variances .*are too large",
    "weights_without_proposal": r"variance of x\d is too small",
}


def add(name, right, truth, make, most_seeds=1000):
    FAMILIES.append(Family(f"r2_{name}", make, right, truth, CAUSES.get(name, ""), most_seeds))


def family(right, truth):
    return lambda make: add(make.__name__, right, truth, make) or make


right, wrong = partial(family, True), partial(family, False)


def run(x, score, **more):
    return {"x": x, "scores": score(x), **more}


def linear(z, scores, root, centre=0.0):
    """The same draws and target after the map z -> centre + root z."""
    return {"x": centre + z @ root.T, "scores": scores @ np.linalg.inv(root)}


def field_root(d, rho):
    return np.linalg.cholesky(rho ** np.abs(np.subtract.outer(np.arange(d), np.arange(d))))


def student_score(z, df):
    return -(df + z.shape[-1]) * z / (df + 2 * m.squares(z)[..., None])


def walk(rng, target, chains, draws, thin, burn=100):
    root = target.laplace[1] * 2.4 / np.sqrt(len(target.start))
    return m.metropolis(rng, target.logp, target.near(rng, (chains,)), root, draws, thin, burn)


add("nuts_kinetics", True, "NumPyro's NUTS on population kinetics, d = 21.", m.kinetics.nuts, 3)
add("nuts_items", True, "NumPyro's NUTS on item responses, d = 70.", m.items.nuts, 6)
add(
    "stan_nuts_trials",
    True,
    "Stan's NUTS on a meta-analysis; log tau has a long left tail.",
    partial(
        m.stan,
        "trials",
        "sample",
        iter_sampling=2000,
        adapt_delta=0.95,
        parallel_chains=1,
        show_progress=False,
    ),
)


@right("Albert and Chib's sampler for a probit with rare cases mixes slowly; it starts at zero.")
def gibbs_probit(rng):
    signed = m.DESIGN * (2 * m.CASES - 1)[:, None]
    cov = np.linalg.inv(signed.T @ signed + np.eye(6) / 4)
    root, x = np.linalg.cholesky(cov), np.zeros((4, 5000, 6))
    for t in range(1, 5000):
        eta = x[:, t - 1] @ signed.T
        latent = eta - special.ndtri(rng.random(eta.shape) * special.ndtr(eta))
        x[:, t] = latent @ signed @ cov + rng.normal(size=(4, 6)) @ root.T
    eta = x @ signed.T
    mills = np.exp(-(eta**2) / 2 - special.log_ndtr(eta)) / np.sqrt(2 * np.pi)
    return {"x": x, "scores": mills @ signed - x / 4}


def centred(x):
    return np.concatenate([x[..., :2], x[..., :1] + np.exp(x[..., 1:2]) * x[..., 2:]], -1)


def centred_score(x):
    mean, tau2, gap = x[..., :1], np.exp(2 * x[..., 1:2]), x[..., 2:] - x[..., :1]
    by_mean = gap.sum(-1, keepdims=True) / tau2 - mean / 100
    by_tau = 2 * m.squares(gap)[..., None] / tau2 - 7 - tau2 / 100
    return np.concatenate([by_mean, by_tau, (m.EFFECT - x[..., 2:]) / m.ERROR**2 - gap / tau2], -1)


@right("Exact draws of a centred hierarchy, whose scores have no finite variance.")
def exact_funnel(rng):
    return run(centred(m.trials_exact(rng)), centred_score)


@right("Thirty-two stretch-move walkers on a curved Sersic fit.")
def walkers_galaxy(rng):
    return run(m.stretch(rng, m.galaxy, 32, 3000, 3), m.galaxy.score, settings={"ensemble": True})


@right("Walkers flattened step by step into one chain, with no setting to say so.")
def flat_walkers(rng):
    x = m.stretch(rng, m.galaxy, 24, 3000, 3)[:, ::5]
    return run(x.swapaxes(0, 1).reshape(1, -1, 4), m.galaxy.score)


def smc(rng, last):
    """Tempers the occupancy model's likelihood up to the power `last`."""

    def logp(x, power):
        return power * m.occupancy.logp(x) - (1 - power) * m.squares(x / 1.5)

    x, before = 1.5 * rng.normal(size=(4000, 4)), 0
    for power in last * np.array([0.03, 0.1, 0.25, 0.5, 0.8, 1]):
        weights = special.softmax(logp(x, power) - logp(x, before))
        x, before = (
            x[np.searchsorted(weights.cumsum(), (rng.random() + np.arange(4000)) / 4000)],
            power,
        )
        if power < last:
            root = 0.8 * np.linalg.cholesky(np.cov(x.T))
            x = m.metropolis(rng, partial(logp, power=power), x, root, 1, 5, 0)[:, 0]
    return run(x[None], m.occupancy.score)


add(
    "smc_occupancy",
    True,
    "Tempered SMC that ends on resampling, in order of ancestry.",
    partial(smc, last=1),
)


def importance(rng, power):
    mode, root = m.occupancy.laplace
    proposal = stats.multivariate_t(mode, 2 * root @ root.T, df=4)
    x = proposal.rvs(8000, random_state=rng)[None]
    return run(x, m.occupancy.score, log_weights=m.occupancy.logp(x) - power * proposal.logpdf(x))


add(
    "importance_occupancy",
    True,
    "Weighted Student draws of a skewed posterior.",
    partial(importance, power=1),
)


@right("400 chains of 25 draws of a regression with few data, started in stationarity.")
def short_gibbs(rng):
    x = m.few_exact(rng, (400, 25))
    for t in range(1, 25):
        beta = m.FEW_FIT + np.exp(x[:, t - 1, 4:]) * rng.normal(size=(400, 4)) @ m.FEW_ROOT.T
        variance = 2 * m.squares(m.FEW_Y - beta @ m.FEW_X.T) / rng.chisquare(11, 400)
        x[:, t] = np.c_[beta, np.log(variance) / 2]
    return run(x, m.few_score)


@right("Metropolis draws of a logistic regression, scored on minibatches of 60, undeclared.")
def minibatch_scores(rng):
    x = walk(rng, m.logistic, 4, 2000, 4)
    return {"x": x, "scores": m.minibatch_score(rng, x, 60)}


@right("A latent field, d = 500, with neighbours correlated at 0.99 and scales from 1e-4 to 1e4.")
def field_500(rng):
    z = m.autoregression(rng, 500, 0.4, (4, 1000))
    return linear(z, -z, np.logspace(-4, 4, 500)[:, None] * field_root(500, 0.99))


@right("Gibbs draws of a correlated Student distribution with 3 degrees of freedom, d = 12.")
def student_gibbs(rng):
    z = rng.normal(size=(4, 5000, 12))
    z[:, 0] /= np.sqrt(rng.chisquare(3, (4, 1)) / 3)
    for t in range(1, 5000):
        z[:, t] *= np.sqrt((3 + 2 * m.squares(z[:, t - 1])) / rng.chisquare(15, 4))[:, None]
    return linear(z, student_score(z, 3), field_root(12, 0.8))


@right("Exact log ratios of 40 species' shares, most of them never seen: very skewed.")
def sparse_shares(rng):
    alpha = np.r_[np.full(30, 0.1), 1 + 3 * np.arange(10)]
    logs = np.log(rng.gamma(alpha, size=(*CHAINS, 40)))
    scores = alpha - alpha.sum() * special.softmax(logs, -1)
    return {"x": logs[..., :-1] - logs[..., -1:], "scores": scores[..., :-1]}


@right("Metropolis on a quantile regression: a continuous density with piecewise constant scores.")
def quantile_walk(rng):
    x = m.metropolis(rng, m.quantile.logp, np.zeros((4, 3)), 0.4 * np.eye(3), 2500, 4)
    return run(x, m.quantile.score)


@right("Metropolis on extreme values: the scores explode at a moving edge of the support.")
def floods_walk(rng):
    x = m.metropolis(
        rng, m.floods.logp, np.tile(m.floods.start, (4, 1)), m.floods.laplace[1], 2500, 3
    )
    return run(x, m.floods.score)


@right("Exact nested sampling with 1000 live points, d = 8, weighted by expected prior volumes.")
def nested(rng):
    radius2 = stats.chi2.ppf(np.exp(-rng.exponential(1e-3, 26000).cumsum()), 8) * 100
    z = rng.normal(size=(1, 26000, 8))
    z *= np.sqrt(radius2 / (2 * m.squares(z)))[..., None]
    log_weights = -np.arange(26000) / 1000 - 0.99 * m.squares(z)
    return linear(z, -z, field_root(8, 0.7)) | {"log_weights": log_weights}


@right("A pseudo-marginal chain with noise of sd 1.3 in its log likelihood sticks for long.")
def pseudo_marginal(rng):
    def noisy(x):
        return m.occupancy.logp(x) + 1.3 * rng.normal(size=len(x))

    start, root = m.occupancy.near(rng, (4,)), m.occupancy.laplace[1]
    return run(m.metropolis(rng, noisy, start, 1.2 * root, 3000, 5), m.occupancy.score)


@right("A transit's Julian date, d = 1: skewed, with a mean 1e10 times its sd, antithetic.")
def transit_time(rng):
    u = stats.gamma.ppf(special.ndtr(m.autoregression(rng, 1, -0.8)), 0.7)
    return linear(np.log(u), 0.7 - u, np.array([[1e-4]]), 2459000.5)


@right("Exact draws of a centred horseshoe, five coefficients with their log scales.")
def horseshoe(rng):
    scale = np.abs(rng.standard_cauchy((*CHAINS, 5)))
    z = rng.normal(size=scale.shape)
    scores = np.concatenate([-z / scale, z**2 - 2 * scale**2 / (1 + scale**2)], -1)
    return {"x": np.concatenate([z * scale, np.log(scale)], -1), "scores": scores}


@right("Six effects under a continuous spike and slab: 3% of the mass is 30 times thinner.")
def spike_and_slab(rng):
    x = rng.normal(size=(*CHAINS, 6)) * np.where(rng.random((*CHAINS, 6)) < 0.03, 1 / 30, 1)
    spike = special.expit(np.log(30 * 0.03 / 0.97) - 899 * x**2 / 2)
    return {"x": x, "scores": -x * (1 + 899 * spike)}


def ridge(z, bend, d):
    """Draws bent by `bend`, on a target bent by 0.6, along two rotated directions."""
    x = z.copy()
    x[..., 1] = np.sqrt(0.97 - 2 * bend**2) * z[..., 1] + bend * (z[..., 0] ** 2 - 1)
    scores = -x
    scores[..., 1] = -(x[..., 1] - 0.6 * (x[..., 0] ** 2 - 1)) / 0.25
    scores[..., 0] -= 1.2 * x[..., 0] * scores[..., 1]
    return linear(x, scores, m.rotation(d))


@right("A slow stationary chain on a curved ridge, rotated among 30 parameters.")
def slow_ridge(rng):
    return ridge(m.autoregression(rng, 30, 0.9, (4, 5000)), 0.6, 30)


ADVI = {"draws": 6000, "require_converged": False}
for model, name, method, options, truth in [
    (
        "trials",
        "meanfield",
        "variational",
        ADVI,
        "The variance of log tau is 0.24 to 0.44 of the truth; correlations are off by 0.3.",
    ),
    (
        "trials",
        "fullrank",
        "variational",
        ADVI | {"algorithm": "fullrank"},
        "The variance of log tau is 0.26 to 0.65 of the truth; a mean may be off by 1.4 sd.",
    ),
    (
        "trials",
        "laplace",
        "laplace_sample",
        {"draws": 6000},
        "Log tau is 1.4 sd high, with 0.14 of its variance; the mean has 2.7 times its own.",
    ),
    (
        "trials",
        "pathfinder",
        "pathfinder",
        {"draws": 4000, "num_single_draws": 4000},
        "Log tau is 0.6 to 0.9 sd high, with 0.07 to 0.26 of its variance.",
    ),
    (
        "few",
        "fullrank",
        "variational",
        ADVI | {"algorithm": "fullrank"},
        "Stops early: means off by up to 1.6 sd, correlations by 0.2 to 0.5; no funnel.",
    ),
    (
        "few",
        "laplace",
        "laplace_sample",
        {"draws": 6000},
        "Log sigma is 1.05 sd low, and the variances are half the truth.",
    ),
    (
        "few",
        "pathfinder",
        "pathfinder",
        {"num_paths": 1, "draws": 4000, "num_single_draws": 4000},
        "One path: log sigma is 0.8 to 1.2 sd low, and variances are about 0.4 of the truth.",
    ),
]:
    add(f"stan_{name}_{model}", False, truth, partial(m.stan, model, method, **options))


@wrong("The items' variances are 0.72 to 0.89 of those of NUTS; the average of all is 0.92.")
def numpyro_fullrank_items(rng):
    return run(m.numpyro_guide(m.items, "AutoMultivariateNormal", 6000)(rng), m.items.score)


@wrong("The variance of x4, the patients' log spread, is 0.43 of that of NUTS.")
def numpyro_fullrank_kinetics(rng):
    return run(m.numpyro_guide(m.kinetics, "AutoMultivariateNormal", 6000)(rng), m.kinetics.score)


@wrong("The stretch move's power is d - 2: every variance is 0.76 of the truth.")
def stretch_wrong_power(rng):
    return run(m.stretch(rng, m.galaxy, 32, 2500, 2), m.galaxy.score, settings={"ensemble": True})


@wrong("A floor on tau cuts 31% of the mass: x2 is 0.5 sd high with 0.16 of its variance.")
def funnel_floor(rng):
    x = m.trials_exact(rng, (4, 4000))
    return run(centred(np.stack([c[c[:, 1] > 1.2][:2000] for c in x])), centred_score)


@wrong("Minibatch Langevin with a constant step: every variance is about 1.47 times the truth.")
def sgld(rng):
    x, root = m.logistic.near(rng, CHAINS), m.logistic.laplace[1]
    for t in range(1, CHAINS[1]):
        drift = 0.15 * m.minibatch_score(rng, x[:, t - 1], 60) @ root
        x[:, t] = x[:, t - 1] + (drift + np.sqrt(0.3) * rng.normal(size=(4, 6))) @ root.T
    return {"x": x, "scores": m.minibatch_score(rng, x, 60), "settings": {"noisy_scores": True}}


@wrong("Metropolis that stores only accepted moves, d = 1: the variance is 1.34 times the truth.")
def accepted_only(rng):
    x = m.metropolis(
        rng, lambda x: 2 * x[:, 0] - np.exp(x[:, 0]), np.zeros((4, 1)), 4 * np.eye(1), 9000
    )
    return run(np.stack([c[1:][np.diff(c[:, 0]) != 0][:1500] for c in x]), lambda x: 2 - np.exp(x))


@wrong(
    "Sigma is stored a step late: right margins, but a rank correlation of 0.29 with the size"
    " of a coefficient's error is lost."
)
def sigma_out_of_step(rng):
    x = m.few_exact(rng)
    x[..., 4] = np.roll(x[..., 4], 1, 1)
    return run(x, m.few_score)


@wrong(
    "A Student scale for each innovation, not one for all: right covariance, but the radius "
    "has a 90% range of 3.7 to 7.4, not 2.8 to 8.8."
)
def unshared_student_scale(rng):
    z = rng.standard_t(6, (*CHAINS, 20))
    return linear(z, student_score(z, 6), field_root(20, 0.6))


@wrong(
    "A normal with the right covariance for a curved ridge, rotated among 60 parameters: a "
    "correlation of 0.86 with a square is lost."
)
def straightened_ridge(rng):
    return ridge(m.autoregression(rng, 60, 0.3), 0.0, 60)


@wrong(
    "A correlation of 0.35 between x41 and x151 is lost among 200 parameters; all else is right."
)
def stale_pair(rng):
    root = np.eye(200)
    root[150, [40, 150]] = 0.35, np.sqrt(1 - 0.35**2)
    return run(
        m.autoregression(rng, 200, 0.3, (4, 1500)), lambda x: -x @ np.linalg.inv(root @ root.T)
    )


@wrong(
    "Right margins, d = 300, but all correlations of 0.03 are lost: the sum has a tenth of "
    "its variance."
)
def lost_common_factor(rng):
    x = m.autoregression(rng, 300, 0.3, (4, 1000))
    return run(x, lambda x: -(x - 0.9 * x.mean(-1, keepdims=True)) * 1.03)


@wrong("2% of draws leak from a chain with 5 times the sd: every variance is 1.48 times the truth.")
def hot_swaps(rng):
    z = m.autoregression(rng, 5, 0.5) * np.where(rng.random((*CHAINS, 1)) < 0.02, 5, 1)
    return linear(z, -z, field_root(5, 0.8))


@wrong(
    "x4 is a normal for a Student with 3 degrees of freedom: its variance is 1.44, not 3, and"
    " its 99% quantile 2.8, not 4.5."
)
def normal_for_student(rng):
    z = m.autoregression(rng, 10, 0.3)
    z[..., 3] *= 1.2
    scores = -z
    scores[..., 3:4] = student_score(z[..., 3:4], 3)
    return linear(z, scores, np.eye(10))


add(
    "smc_stopped_early",
    False,
    "Tempering stops at 0.65: x3 and x4 have 1.4 times their variance; means are off by 0.16 sd.",
    partial(smc, last=0.65),
)
add(
    "weights_without_proposal",
    False,
    "Weights omit the proposal: variances are 0.36 to 0.64 of the truth; x1 is 0.44 sd low.",
    partial(importance, power=0),
)
