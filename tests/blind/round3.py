"""The third blind round: hand-written samplers, many chains, particles and library fits."""

from functools import partial

import numpy as np
import round3_models as m
from family import Family
from round3_models import SIZE
from scipy import special, stats

BANANA = m.banana(3, 0.5)
SKEWED = m.mapped(m.log_gamma([1.0, 2, 3, 5]), np.linalg.cholesky(m.decay(4, 0.7)))
PLAIN = {d: m.normal(d) for d in (20, 100)}
ODD = m.mapped(m.gaussian(m.decay(300, 0.995)), np.diag(np.logspace(-6, 6, 300)), 3.0)
LOPSIDED = m.log_gamma([0.08])
HEAVY = m.mapped(m.student(40, 3), np.linalg.cholesky(m.decay(40, 0.5)))
SPIKED = m.Target(
    3,
    lambda xp, x: xp.logaddexp(-(x**2) / 2, np.log(5) - (x / 0.02) ** 2 / 2).sum(-1),
    lambda rng, s: rng.normal(size=(*s, 3)) * np.where(rng.random((*s, 3)) < 1 / 11, 0.02, 1),
)
KINKED = m.Target(12, lambda xp, x: -xp.abs(x).sum(-1), lambda rng, s: rng.laplace(size=(*s, 12)))
FUSED = m.mapped(KINKED, np.tril(np.ones((12, 12))))
STIFF = m.gaussian(np.eye(30) - 0.9 / 30)
CHAINED = m.gaussian(m.decay(20, 0.4))
JOINT_TAILS = m.student(10, 5)
HIDDEN_BEND = m.mapped(m.banana(25, 0.7), m.rotation(25))
NECK = m.funnel(10, 2)
SLOW = m.gaussian(np.eye(50) + 0.5)
GUMBEL = m.log_gamma([1.0])
SKEW_SIX = m.log_gamma([1.0, 20, 20, 20, 20, 20])


def exact(target, size=SIZE):
    return lambda rng: target.run(target.exact(rng, size))


def iterate(step, x, draws, thin=1, burn=0):
    kept = []
    for i in range(burn + draws * thin):
        x = step(x)
        if i >= burn and (i - burn) % thin == 0:
            kept.append(x)
    return np.stack(kept, 1)


def accept(rng, log_ratio, new, old):
    return np.where((np.log(rng.random(len(old))) < log_ratio)[:, None], new, old)


def walk(rng, logp, scale, x):
    new = x + scale * rng.normal(size=x.shape)
    return accept(rng, logp(new) - logp(x), new, x)


def hmc(rng, target, size, leaps, x):
    start = rng.normal(size=x.shape)
    new, p = x, start + size / 2 * target.score(x)
    with np.errstate(all="ignore"):
        for leap in range(leaps):
            new = new + size * p
            p = p + size * target.score(new) / (2 if leap == leaps - 1 else 1)
        gain = target.logp(new) - target.logp(x) + (start**2 - p**2).sum(-1) / 2
    return accept(rng, gain, new, x)


def regression_gibbs(rng):
    best = np.linalg.lstsq(m.DESIGN, m.RESPONSE)[0]
    root = np.linalg.cholesky(np.linalg.inv(m.DESIGN.T @ m.DESIGN))

    def step(x):
        beta = best + np.exp(x[:, 3:]) * (rng.normal(size=(4, 3)) @ root.T)
        squares = ((m.RESPONSE - beta @ m.DESIGN.T) ** 2).sum(-1)
        return np.c_[beta, np.log(squares / rng.chisquare(8, 4)) / 2]

    return m.REGRESSION.run(iterate(step, np.full((4, 4), 5.0), 1000))


def probit_gibbs(rng):
    cov = np.linalg.inv(m.SIGNED.T @ m.SIGNED + np.eye(5))
    root = np.linalg.cholesky(cov)

    def step(x):
        mean = x @ m.SIGNED.T
        latent = mean - special.ndtri(rng.random(mean.shape) * special.ndtr(mean))
        return latent @ m.SIGNED @ cov + rng.normal(size=x.shape) @ root.T

    x = iterate(step, np.zeros((4, 5)), 4000, burn=100)
    mean = x @ m.SIGNED.T
    return {
        "x": x,
        "scores": np.exp(stats.norm.logpdf(mean) - special.log_ndtr(mean)) @ m.SIGNED - x,
    }


def slice_chains(rng):
    def step(x):
        level = LOPSIDED.logp(x) - rng.exponential(size=4)
        low = x - 60 * rng.random((4, 1))
        high, new, pending = low + 60, x, np.ones((4, 1), bool)
        while pending.any():
            new = np.where(pending, low + (high - low) * rng.random((4, 1)), new)
            pending = (LOPSIDED.logp(new) < level)[:, None]
            low, high = np.where(new < x, new, low), np.where(new < x, high, new)
        return new

    return LOPSIDED.run(iterate(step, LOPSIDED.exact(rng, (4,)), 1500))


def odd_scales(rng):
    def step(x):
        return 3 + 0.5 * (x - 3) + np.sqrt(0.75) * (next(fresh) - 3)

    fresh = iter(ODD.exact(rng, (1001, 4)))
    return ODD.run(iterate(step, next(fresh), 1000))


def importance(rng):
    pilot = m.regression_draws(rng, (500,))
    proposal = stats.multivariate_t(pilot.mean(0) + 0.2, 1.5 * np.cov(pilot.T), df=3)
    x = proposal.rvs((1, 8000), random_state=rng).reshape(1, 8000, 4)
    x[..., 3] = x[..., 3].clip(-100, 100)  # Beyond this the weights are zero and scores overflow.
    return m.REGRESSION.run(x, log_weights=m.REGRESSION.logp(x) - proposal.logpdf(x))


def smc(rng, last=1.0):
    """Tempering from a wide normal; systematic resampling leaves relatives side by side."""
    n, x, before = 6000, 4 * rng.normal(size=(6000, 3)), 0.0

    def bridge(heat, y):
        return heat * BANANA.logp(y) - (1 - heat) * (y**2).sum(-1) / 32

    for heat in last * np.linspace(0, 1, 9)[1:] ** 2:
        weights = special.softmax(bridge(heat, x) - bridge(before, x))
        x = x[np.searchsorted(weights.cumsum(), (np.arange(n) + rng.random()) / n)]
        for _ in range(4):
            x = walk(rng, partial(bridge, heat), x.std(0), x)
        before = heat
    return BANANA.run(x[None])


def stretch(rng, power=3):
    def step(x):
        x = x.copy()
        for own, other in ((slice(20), slice(20, 40)), (slice(20, 40), slice(20))):
            z, anchor = (1 + rng.random(20)) ** 2 / 2, x[other][rng.integers(20, size=20)]
            new = anchor + z[:, None] * (x[own] - anchor)
            gain = power * np.log(z) + SKEWED.logp(new) - SKEWED.logp(x[own])
            x[own] = accept(rng, gain, new, x[own])
        return x

    x = iterate(step, SKEWED.exact(rng, (40,)), 1000, thin=3, burn=200)
    return SKEWED.run(x, settings={"ensemble": True})


def short_chains(rng):
    step = partial(hmc, rng, m.LOGISTIC, 0.2, 8)
    return m.LOGISTIC.run(iterate(step, rng.normal(size=(512, 5)) / 3, 8, burn=50))


def minibatch_scores(rng):
    x = m.nuts(m.LOGISTIC, rng)["x"]
    rows = m.SIGNED[rng.integers(60, size=(*SIZE, 15))]
    slopes = special.expit(-(rows * x[:, :, None]).sum(-1, keepdims=True))
    return {"x": x, "scores": 4 * (slopes * rows).sum(2) - x / 25}


def antithetic(rng):
    """Exact dynamics for nearly half a period: means mix at once, squares slowly."""

    def step(x):
        return -0.93 * x + np.sqrt(1 - 0.93**2) * rng.normal(size=x.shape)

    return PLAIN[20].run(iterate(step, rng.normal(size=(4, 20)), 4000))


def pseudo_marginal(rng):
    """The last column is the log of the noise in the density, which grows with x1."""

    def step(x):
        new = x[:, :3] + 1.1 * rng.normal(size=(4, 3))
        sd = 1.1 + 0.4 * np.tanh(new[:, 0])
        noise = sd * rng.normal(size=4) - sd**2 / 2
        gain = BANANA.logp(new) + noise - BANANA.logp(x[:, :3]) - x[:, 3]
        return accept(rng, gain, np.c_[new, noise], x)

    return BANANA.run(iterate(step, np.zeros((4, 4)), 5000, thin=3, burn=300)[..., :3])


def nested(rng):
    """Perfect nested sampling of a normal in a ball of radius 12, with 1000 live points."""
    radius = 12 * np.exp(-rng.exponential(size=20000).cumsum() / 1000 / 5)
    x = rng.normal(size=(20000, 5))
    x *= (radius / np.linalg.norm(x, axis=1))[:, None]
    log_weights = -(radius**2) / 2 - np.arange(20000) / 1000
    return {"x": x[None], "scores": -x[None], "log_weights": log_weights[None]}


def holding_times(rng):
    """Distinct states weighted by their repeats, as cosmology codes store them."""
    step = partial(walk, rng, BANANA.logp, 1.3)
    chains = iterate(step, BANANA.exact(rng, (4,)), 14000)
    moves = [np.flatnonzero(np.diff(c[:, 0], prepend=np.inf)) for c in chains]
    n = min(map(len, moves)) - 1
    x = np.array([c[i[:n]] for c, i in zip(chains, moves, strict=True)])
    return BANANA.run(x, log_weights=np.log([np.diff(i)[:n] for i in moves]))


def shared_noise(rng):
    """Every chain gets the same random numbers, so the chains coalesce."""

    def step(x):
        return 0.8 * x + 0.6 * rng.normal(size=20)

    return PLAIN[20].run(iterate(step, rng.normal(size=(64, 20)), 300))


def fitted(fit, method, target):
    return lambda rng: target.run(rng.multivariate_normal(*fit(target, method), SIZE))


def unadjusted(rng):
    def step(x):
        return (
            x - 0.09 * (x + 0.3 * x.sum(-1, keepdims=True)) + 0.18**0.5 * rng.normal(size=x.shape)
        )

    return STIFF.run(iterate(step, STIFF.exact(rng, (4,)), 1000, thin=6, burn=20))


def wrong_freedom(rng):
    return m.REGRESSION.run(m.regression_draws(rng, SIZE, freedom=7))


def separate_tails(rng):
    return JOINT_TAILS.run(rng.standard_t(5, (*SIZE, 10)))


def stale_gibbs(rng):
    precision = np.linalg.inv(m.decay(20, 0.4))
    own = np.diag(precision)

    def step(x):
        return x - x @ precision / own + rng.normal(size=x.shape) / np.sqrt(own)

    return CHAINED.run(iterate(step, CHAINED.exact(rng, (4,)), 1000, burn=20))


def reused_key(rng):
    def step(x):
        noise = rng.normal(size=x.shape)
        if rng.random() < 0.3:
            noise[:, 64] = noise[:, 0]
        return 0.4 * x + np.sqrt(0.84) * noise

    return PLAIN[100].run(iterate(step, rng.normal(size=(4, 100)), 1000, burn=10))


def accepted_only(rng):
    chains = iterate(partial(walk, rng, GUMBEL.logp, 6), GUMBEL.exact(rng, (4,)), 5500)
    return GUMBEL.run(np.array([c[np.diff(c[:, 0], prepend=0) != 0][:1000] for c in chains]))


def lost_bend(rng):
    x = HIDDEN_BEND.exact(rng, SIZE) @ m.rotation(25)
    x[..., 0] = rng.normal(size=SIZE)
    return HIDDEN_BEND.run(x @ m.rotation(25).T)


def missed_neck(rng):
    """A learnt sampler whose log variance stays above -2, as a coarse integrator's does."""
    x = NECK.exact(rng, (6000,))
    x = x[rng.random(6000) < special.expit(4 * (x[:, 0] + 2))]
    return NECK.run(x[:4000].reshape(*SIZE, 10))


def short_warmup(rng):
    step = partial(hmc, rng, SLOW, 0.4, 3)
    return SLOW.run(iterate(step, rng.normal(size=(1024, 50)), 4, burn=12))


def matched_moments(rng):
    shapes = np.array([1.0, 20, 20, 20, 20, 20])
    sd = np.sqrt(special.polygamma(1, shapes))
    return SKEW_SIX.run(rng.normal(special.digamma(shapes), sd, (*SIZE, 6)))


RIGHT = [
    ("nuts_hierarchy", partial(m.nuts, m.HIERARCHY), "NUTS; a skewed spread of nine groups"),
    ("nuts_poisson", partial(m.nuts, m.POISSON, draws=1500), "NUTS; 30 sparse counts, curved"),
    ("nuts_volatility", partial(m.nuts, m.VOLATILITY), "NUTS; stochastic volatility, d = 102"),
    ("regression_gibbs", regression_gibbs, "t(5) coefficients; a far start is kept"),
    ("probit_gibbs", probit_gibbs, "Slow data augmentation, collinear predictors"),
    ("slice", slice_chains, "The log of a gamma(0.08): a long tail and a wall"),
    ("dirichlet", exact(m.dirichlet(np.linspace(0.1, 0.6, 21))), "Sparse shares, d = 20"),
    ("student", exact(HEAVY), "Correlated t(3), d = 40"),
    ("funnel", exact(NECK), "A funnel, with spiky scores in its neck"),
    ("spike_and_slab", exact(SPIKED), "A spike 50 times narrower than its slab"),
    ("fused_lasso", exact(FUSED), "Laplace increments: the scores jump"),
    ("odd_scales", odd_scales, "d = 300, correlations of 0.995, scales over 12 decades"),
    ("importance", importance, "A t(3) proposal: huge scores at tiny weights"),
    ("smc", smc, "Relatives and duplicates side by side"),
    ("stretch", stretch, "40 walkers on a skewed and correlated target"),
    ("short_chains", short_chains, "512 HMC chains of 8 draws, logistic regression"),
    ("minibatch", minibatch_scores, "Scores from a quarter of the data, undeclared"),
    ("antithetic", antithetic, "An autocorrelation of -0.93"),
    ("pseudo_marginal", pseudo_marginal, "Sticky, and more so on one side"),
    ("nested", nested, "Draws ordered by density, with weights"),
    ("holding_times", holding_times, "Weights that count a chain's repeats"),
    ("shared_noise", shared_noise, "64 stationary chains that are nearly one"),
]

WRONG = [
    ("unadjusted", unadjusted, "Langevin: the sum's variance is 1.85 times, each 1.05"),
    ("wrong_freedom", wrong_freedom, "n - 1 for n - p: variances 0.63, x4 low by 0.57 sd"),
    ("stale_gibbs", stale_gibbs, "Updates at once: right marginals, correlations 0 for 0.4"),
    ("reused_key", reused_key, "x1 and x65 of 100 correlate by 0.3, not 0"),
    ("separate_tails", separate_tails, "Right t(5) marginals; sizes correlate by 0, not 0.21"),
    ("accepted_only", accepted_only, "Rejections dropped: variance 1.4, mean low by 0.17 sd"),
    ("smc_stopped", partial(smc, last=0.65), "Variances 1.42, 1.58, 1.52; x2 high by 0.16 sd"),
    ("stretch_power", partial(stretch, power=4), "z^d: variances 1.33, means low by 0.13 sd"),
    ("lost_bend", lost_bend, "A banana rotated in d = 25 loses its bend; right covariance"),
    ("missed_neck", missed_neck, "x1 high by 0.3 sd with variance 0.64; the others 1.17"),
    ("short_warmup", short_warmup, "The sum's variance is 0.54, each 0.84; 1024 chains of 4"),
    ("matched_moments", matched_moments, "Right means and variances; x1's skew is 0, not -1.14"),
]

FITS = {
    "advi": (m.pymc_fit, "advi"),
    "fullrank": (m.pymc_fit, "fullrank_advi"),
    "autonormal": (m.numpyro_fit, "AutoNormal"),
    "automvn": (m.numpyro_fit, "AutoMultivariateNormal"),
    "laplace": (m.numpyro_fit, "AutoLaplaceApproximation"),
}
MODELS = {"hierarchy": m.HIERARCHY, "regression": m.REGRESSION}
WRONG += [
    (f"{fit}_{model}", fitted(*FITS[fit], MODELS[model]), truth)
    for fit, model, truth in [
        ("advi", "hierarchy", "x2: variance 0.62, skew 0 for -1.3; the effects' variances 1.1"),
        ("fullrank", "hierarchy", "x2: variance 0.69, skew 0 for -1.3; the effects' 1.1"),
        ("autonormal", "hierarchy", "x2: variance 0.38, skew 0 for -1.3; correlations of 0.2 lost"),
        ("automvn", "hierarchy", "x2: variance 0.38, skew 0 for -1.3"),
        ("laplace", "hierarchy", "x2 high by 2.2 sd, x1 low by 0.95; variances 0.12 to 2.7"),
        ("advi", "regression", "Variances 0.62, 0.5, 0.66, 0.65; a correlation of 0.47 lost"),
        ("fullrank", "regression", "Variances 0.91, and 0.65 in x4, whose skew is 0 for 0.7"),
        ("autonormal", "regression", "Variances 0.44, 0.35, 0.47, 0.51; correlations lost"),
        ("automvn", "regression", "Variances 0.6, and 0.51 in x4, which is low by 0.14 sd"),
        ("laplace", "regression", "Variances 0.37, and 0.51 in x4, which is low by 0.98 sd"),
    ]
]

LOST = "lost the dependence between "
RIGHT_SKEW = "is wrong: the draws reach further to the right"
MODEL_CAUSES = {
    "hierarchy": rf"{LOST}(x2 and (other|x([3-9]|1[01]):)|x1 and x2:)|skew of x2 {RIGHT_SKEW}"
    "|variance of x2 is too small",
    "regression": rf"{LOST}(x4 and other|x[123] and x4)|skew of x4 .* further to the left"
    "|variance of x4 is too small",
}
NEIGHBOURS = "|".join(f"x{i} and x{i + 1}" for i in range(1, 20))
CAUSES = {
    "unadjusted": "sum of all 30 parameters varies too much",
    "wrong_freedom": r"mean of x4 is too low|variance of x\d is too small",
    "stale_gibbs": rf"correlation of ({NEIGHBOURS}) is too low|other parameters are too low"
    "|correlations are wrong: a combination .* varies too much",
    "reused_key": "correlation of x1 and x65 is too high",
    "separate_tails": f"joint spread is wrong: .* too light tails|{LOST}.* extreme together",
    "accepted_only": "variance of x1 is too large|shape of x1 .* too flat a peak",
    "smc_stopped": r"variance of x\d is (about (45|50|55|60)% )?too large",
    "stretch_power": r"variance of x\d is too large",
    "lost_bend": f"{LOST}(x4 and other|a combination).* bend",
    "missed_neck": f"variance of x1 is too small|skew of x1 {RIGHT_SKEW}|mean of x1 is too high",
    "short_warmup": "sum of all 50 parameters varies too little|too small|correlation.* too low",
    "matched_moments": f"skew of x1 {RIGHT_SKEW}|upper tail of x1 is too heavy",
    **{f"{fit}_{model}": cause for fit in FITS for model, cause in MODEL_CAUSES.items()},
}

FAMILIES: list[Family] = [
    *(Family(f"r3_{name}", make, True, truth) for name, make, truth in RIGHT),
    *(Family(f"r3_{name}", make, False, truth, CAUSES[name]) for name, make, truth in WRONG),
]
