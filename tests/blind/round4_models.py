"""The targets, samplers and library fits of blind round 4."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import optimize, special


@dataclass(frozen=True)
class Target:
    """`density(x)` gives the log density and the score; `draw(rng, n)` gives exact draws."""

    d: int
    density: Callable
    draw: Callable | None = None

    def logp(self, x):
        return self.density(x)[0]

    def score(self, x):
        return self.density(x)[1]


# Targets with known moments.


def rotation(d):
    return np.linalg.qr(np.random.default_rng(d).normal(size=(d, d)))[0]


def mapped(target, matrix):
    """The law of `z @ matrix`."""
    inverse = np.linalg.inv(matrix)

    def density(x):
        logp, score = target.density(x @ inverse)
        return logp, score @ inverse.T

    return Target(target.d, density, lambda rng, n: target.draw(rng, n) @ matrix)


def normal(d):
    return Target(d, lambda x: (-0.5 * (x**2).sum(-1), -x), lambda rng, n: rng.normal(size=(n, d)))


def student(d, nu):
    def density(x):
        spread = nu + (x**2).sum(-1)
        return -(nu + d) / 2 * np.log(spread), -(nu + d) * x / spread[..., None]

    def draw(rng, n):
        return rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(nu, (n, 1)) / nu)

    return Target(d, density, draw)


def log_gamma(d, shape):
    return Target(
        d,
        lambda x: ((shape * x - np.exp(x)).sum(-1), shape - np.exp(x)),
        lambda rng, n: np.log(rng.gamma(shape, size=(n, d))),
    )


def double_exponential(d):
    return Target(
        d, lambda x: (-np.abs(x).sum(-1), -np.sign(x)), lambda rng, n: rng.laplace(size=(n, d))
    )


def dirichlet(alpha):
    """Shares, as log ratios to the last."""

    def density(x):
        total = np.logaddexp(0, special.logsumexp(x, -1))
        shares = np.exp(x - total[..., None])
        return x @ alpha[:-1] - alpha.sum() * total, alpha[:-1] - alpha.sum() * shares

    def draw(rng, n):
        logs = np.log(rng.gamma(alpha, size=(n, len(alpha))))
        return logs[:, :-1] - logs[:, -1:]

    return Target(len(alpha) - 1, density, draw)


def banana(d, bend):
    """Standard normal, but for x2, whose mean is `bend * (x1**2 - 1)`."""

    def density(x):
        z = x.copy()
        z[..., 1] -= bend * (x[..., 0] ** 2 - 1)
        score = -z
        score[..., 0] += 2 * bend * x[..., 0] * z[..., 1]
        return -0.5 * (z**2).sum(-1), score

    def draw(rng, n):
        x = rng.normal(size=(n, d))
        x[:, 1] += bend * (x[:, 0] ** 2 - 1)
        return x

    return Target(d, density, draw)


def funnel(d, sd):
    """x1 has the given sd, and is the log variance of the others."""

    def density(x):
        v, rest = x[..., :1], x[..., 1:]
        energy = 0.5 * (rest**2).sum(-1, keepdims=True) * np.exp(-v)
        logp = -0.5 * (v / sd) ** 2 - (d - 1) / 2 * v - energy
        score = np.concatenate([energy - v / sd**2 - (d - 1) / 2, -rest * np.exp(-v)], -1)
        return logp[..., 0], score

    def draw(rng, n):
        v = sd * rng.normal(size=(n, 1))
        return np.hstack([v, np.exp(v / 2) * rng.normal(size=(n, d - 1))])

    return Target(d, density, draw)


# Posteriors.

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def from_grid(rng, grid, logp, n):
    chosen = rng.choice(grid, n, p=special.softmax(logp))
    return chosen + (grid[1] - grid[0]) * rng.uniform(-0.5, 0.5, n)


def schools():
    """Eight schools, not centred: mu, log tau and eight standardised effects."""

    def density(x):
        mu, log_tau, z = x[..., :1], x[..., 1:2], x[..., 2:]
        tau = np.exp(log_tau)
        miss = (EFFECTS - mu - tau * z) / ERRORS
        pull = miss / ERRORS
        prior = -(mu**2) / 50 + log_tau - np.log1p(tau**2 / 25)
        score = [
            pull.sum(-1, keepdims=True) - mu / 25,
            tau * (pull * z).sum(-1, keepdims=True) + 1 - 2 * tau**2 / (25 + tau**2),
            tau * pull - z,
        ]
        return prior[..., 0] - 0.5 * (miss**2 + z**2).sum(-1), np.concatenate(score, -1)

    def given(log_tau):
        weights = 1 / (ERRORS**2 + np.exp(2 * log_tau)[:, None])
        precision = weights.sum(1) + 1 / 25
        return weights, precision, weights @ EFFECTS / precision

    def draw(rng, n):
        grid = np.linspace(-14, 7, 4000)
        weights, precision, mean = given(grid)
        evidence = (np.log(weights) - weights * EFFECTS**2).sum(1)
        evidence += precision * mean**2 - np.log(precision)
        log_tau = from_grid(rng, grid, evidence / 2 + grid - np.log1p(np.exp(2 * grid) / 25), n)
        _, precision, mean = given(log_tau)
        mu = rng.normal(mean, precision**-0.5)
        tau = np.exp(log_tau)[:, None]
        variance = 1 / (1 + (tau / ERRORS) ** 2)
        z = rng.normal(variance * tau * (EFFECTS - mu[:, None]) / ERRORS**2, variance**0.5)
        return np.column_stack([mu, log_tau, z])

    return Target(10, density, draw)


def design(n, p, correlation):
    """An intercept and equally correlated predictors, with the generator that made them."""
    rng = np.random.default_rng([n, p])
    shared, own = rng.normal(size=(n, 1)), rng.normal(size=(n, p - 1))
    predictors = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    return np.column_stack([np.ones(n), predictors]), rng


def linear_data(n):
    predictors, rng = design(n, 4, 0.6)
    return predictors, predictors @ [1, 0.5, -1, 0] + rng.normal(size=n)


def linear(n, jacobian=True):
    """Four N(0, 5) coefficients, then the log of a HalfNormal(2.5) noise sd."""
    predictors, y = linear_data(n)

    def density(x):
        beta, log_sd = x[..., :4], x[..., 4:]
        variance = np.exp(2 * log_sd)
        miss = y - beta @ predictors.T
        squares = (miss**2).sum(-1, keepdims=True) / variance
        logp = (jacobian - n) * log_sd - squares / 2 - variance / 12.5
        score = [miss @ predictors / variance - beta / 25, jacobian - n + squares - variance / 6.25]
        return logp[..., 0] - (beta**2).sum(-1) / 50, np.concatenate(score, -1)

    def draw(rng, count):
        grid = np.linspace(-5, 3, 4000)
        values, vectors = np.linalg.eigh(25 * predictors @ predictors.T)
        spread = values + np.exp(2 * grid)[:, None]
        logp = -0.5 * (np.log(spread) + (y @ vectors) ** 2 / spread).sum(1)
        log_sd = from_grid(rng, grid, logp + jacobian * grid - np.exp(2 * grid) / 12.5, count)
        values, vectors = np.linalg.eigh(predictors.T @ predictors)
        noise = np.exp(2 * log_sd)[:, None]
        variance = 1 / (values / noise + 1 / 25)
        beta = rng.normal(variance * (y @ predictors @ vectors) / noise, variance**0.5)
        return np.column_stack([beta @ vectors.T, log_sd])

    return Target(5, density, draw)


@cache
def binary_data(n, p):
    predictors, rng = design(n, p, 0.3)
    chance = special.expit(predictors @ rng.normal(size=p) * 1.5 / np.sqrt(p))
    return predictors, (rng.random(n) < chance).astype(float)


def logistic(n, p):
    """Logistic regression with N(0, 2) priors."""
    predictors, y = binary_data(n, p)

    def density(x):
        eta = x @ predictors.T
        soft = np.log1p(np.exp(eta))
        logp = (y * eta - soft).sum(-1) - (x**2).sum(-1) / 8
        return logp, (y - np.exp(eta - soft)) @ predictors - x / 4

    return Target(p, density)


def minibatch_score(rng, x, n, size):
    """An unbiased estimate of the score of `logistic`."""
    predictors, y = binary_data(n, x.shape[-1])
    rows = rng.integers(n, size=(*x.shape[:-1], size))
    miss = y[rows] - special.expit(np.einsum("...bp,...p->...b", predictors[rows], x))
    return n / size * np.einsum("...b,...bp->...p", miss, predictors[rows]) - x / 4


def probit(n, p):
    """Probit regression with N(0, 2) priors."""
    predictors, y = binary_data(n, p)
    signed = predictors * (2 * y - 1)[:, None]

    def density(x):
        eta = x @ signed.T
        logs = special.log_ndtr(eta)
        ratio = np.exp(-(eta**2) / 2 - logs) / np.sqrt(2 * np.pi)
        return logs.sum(-1) - (x**2).sum(-1) / 8, ratio @ signed - x / 4

    return Target(p, density)


def poisson_hierarchy(groups):
    """Centred: an N(0, 2) mean, an N(-0.5, 0.5) log sd, and each group's log rate."""
    rng = np.random.default_rng(groups)
    counts = rng.poisson(np.exp(rng.normal(2, 0.9, groups)))

    def density(x):
        mu, log_sd, rates = x[..., :1], x[..., 1:2], x[..., 2:]
        pull = (rates - mu) * np.exp(-2 * log_sd)
        squares = (pull * (rates - mu)).sum(-1, keepdims=True)
        prior = -(mu**2) / 8 - 2 * (log_sd + 0.5) ** 2 - groups * log_sd - squares / 2
        score = [
            pull.sum(-1, keepdims=True) - mu / 4,
            squares - groups - 4 * (log_sd + 0.5),
            counts - np.exp(rates) - pull,
        ]
        return prior[..., 0] + (counts * rates - np.exp(rates)).sum(-1), np.concatenate(score, -1)

    return Target(groups + 2, density)


def volatility(days):
    """Log variances of returns, with a known AR(1) prior."""
    rng = np.random.default_rng(days)
    prior = 0.9 ** np.abs(np.subtract.outer(np.arange(days), np.arange(days)))
    precision = np.linalg.inv(prior)
    squares = np.exp(np.linalg.cholesky(prior) @ rng.normal(size=days)) * rng.chisquare(1, days)

    def density(x):
        pull, surprise = x @ precision, squares * np.exp(-x)
        return -0.5 * (pull * x + x + surprise).sum(-1), (surprise - 1) / 2 - pull

    return Target(days, density)


def laplace(target):
    """The mode, and a matrix whose rows span one sd of the normal that fits there."""
    mode = optimize.minimize(
        lambda x: tuple(-part for part in target.density(x)), np.zeros(target.d), jac=True
    ).x
    nudge = 1e-5 * np.eye(target.d)
    hessian = (target.score(mode - nudge) - target.score(mode + nudge)) / 2e-5
    return mode, np.linalg.cholesky(np.linalg.inv(hessian)).T


# Samplers. A kernel takes a generator and points, as (chains, d), and gives the next points.


def run(rng, kernel, x, warmup, draws, thin=1):
    kept = []
    with np.errstate(all="ignore"):
        for _ in range(warmup):
            x = kernel(rng, x)
        for _ in range(draws):
            for _ in range(thin):
                x = kernel(rng, x)
            kept.append(x)
    return np.stack(kept, 1)


def accept(rng, x, proposal, log_ratio):
    return np.where((np.log(rng.random(len(x))) < log_ratio)[:, None], proposal, x)


def hmc(target, step, leaps, root=None):
    root = np.eye(target.d) if root is None else root

    def kernel(rng, x):
        size = step * rng.uniform(0.7, 1.3, (len(x), 1))
        momentum = rng.normal(size=x.shape)
        logp, score = target.density(x)
        before, y = logp - (momentum**2).sum(1) / 2, x
        for _ in range(leaps):
            momentum = momentum + size / 2 * score @ root.T
            y = y + size * momentum @ root
            logp, score = target.density(y)
            momentum = momentum + size / 2 * score @ root.T
        return accept(rng, x, y, logp - (momentum**2).sum(1) / 2 - before)

    return kernel


def forward_nuts(target, step):
    """A NUTS that is not reversible: it runs forward only, and picks a point before the turn."""

    def kernel(rng, x):
        momentum = rng.normal(size=x.shape)
        logp, score = target.density(x)
        total = logp - (momentum**2).sum(1) / 2
        y, chosen, moving = x, x, np.ones(len(x), bool)
        while moving.any():
            momentum = momentum + step / 2 * score
            y = y + step * momentum
            logp, score = target.density(y)
            momentum = momentum + step / 2 * score
            moving &= ((y - x) * momentum).sum(1) > 0
            log_weight = np.where(moving, logp - (momentum**2).sum(1) / 2, -np.inf)
            total = np.logaddexp(total, log_weight)
            chosen = accept(rng, chosen, y, log_weight - total)
        return chosen

    return kernel


def langevin(target, step, correction):
    """`correction` is "hastings" (MALA), "metropolis" (a bug) or "none" (unadjusted)."""

    def kernel(rng, x):
        logp, score = target.density(x)
        noise = rng.normal(size=x.shape)
        y = x + step * score + np.sqrt(2 * step) * noise
        if correction == "none":
            return y
        new_logp, new_score = target.density(y)
        log_ratio = new_logp - logp
        if correction == "hastings":
            log_ratio += (noise**2 / 2 - (x - y - step * new_score) ** 2 / (4 * step)).sum(1)
        return accept(rng, x, y, log_ratio)

    return kernel


def random_walk(logp, root):
    def kernel(rng, x):
        y = x + rng.normal(size=x.shape) @ root
        return accept(rng, x, y, logp(y) - logp(x))

    return kernel


def slice_sweep(target, width):
    """Each coordinate in turn, by shrinking a randomly placed bracket."""

    def kernel(rng, x):
        x = x.copy()
        for j in range(target.d):
            level = target.logp(x) - rng.exponential(size=len(x))
            low = x[:, j] - width * rng.random(len(x))
            high, y, waiting = low + width, x.copy(), np.ones(len(x), bool)
            while waiting.any():
                y[:, j] = np.where(waiting, low + (high - low) * rng.random(len(x)), y[:, j])
                waiting = target.logp(y) < level
                below = y[:, j] < x[:, j]
                low, high = np.where(below, y[:, j], low), np.where(below, high, y[:, j])
            x = y
        return x

    return kernel


def stretch(target, power):
    """Goodman and Weare's move, which is right when `power` is d - 1."""

    def kernel(rng, x):
        halves = np.split(x, 2)
        for i in (0, 1):
            own, n = halves[i], len(x) // 2
            other = halves[1 - i][rng.integers(n, size=n)]
            z = (1 + rng.random(n)) ** 2 / 2
            y = other + z[:, None] * (own - other)
            halves[i] = accept(rng, own, y, power * np.log(z) + target.logp(y) - target.logp(own))
        return np.concatenate(halves)

    return kernel


def systematic(rng, log_weights, n):
    edges = np.cumsum(special.softmax(log_weights))
    return np.searchsorted(edges[:-1], (rng.random() + np.arange(n)) / n)


def smc(rng, target, particles, moves, lag=False):
    """Tempers from N(0, 2). With `lag`, the moves aim at the temperature before."""

    def prior(x):
        return -(x**2).sum(-1) / 8

    x, previous = 2 * rng.normal(size=(particles, target.d)), 0.0
    for heat in (0.01, 0.03, 0.08, 0.18, 0.35, 0.65, 1.0):
        x = x[systematic(rng, (heat - previous) * (target.logp(x) - prior(x)), particles)]
        aim = previous if lag else heat
        kernel = random_walk(
            lambda x, aim=aim: aim * target.logp(x) + (1 - aim) * prior(x),
            2.2 / np.sqrt(target.d) * np.linalg.cholesky(np.cov(x.T)).T,
        )
        x, previous = run(rng, kernel, x, moves - 1, 1)[:, 0], heat
    return x


def importance(rng, target, n, nu, widen):
    """Draws from a Student's t about the mode, and their log weights."""
    mode, root = laplace(target)
    proposal = student(target.d, nu)
    z = proposal.draw(rng, n)
    x = mode + widen * z @ root
    return x, target.logp(x) - proposal.logp(z)


def nested(rng, d, live, assumed_live):
    """Nested sampling of a standard normal in a ball of radius 8, with exact replacement.

    The weights take the volume to shrink as it would with `assumed_live` points.
    """
    n = 16 * live
    radius = 8 * np.exp(-np.cumsum(rng.exponential(size=n)) / live / d)
    x = rng.normal(size=(n, d))
    x *= (radius / np.linalg.norm(x, axis=1))[:, None]
    return x, -(radius**2) / 2 - np.arange(n) / assumed_live


# Real libraries, on the models "schools" and "regression". They are imported only when used.

FEW = 9


def unconstrained(model, draws):
    if model == "schools":
        parts = [draws["mu"][..., None], np.log(draws["tau"])[..., None], draws["z"]]
    else:
        parts = [draws["beta"], np.log(draws["sd"])[..., None]]
    return np.concatenate(parts, -1).astype(float)


def numpyro_model(model):
    import numpyro
    import numpyro.distributions as dist

    def hierarchy():
        mu = numpyro.sample("mu", dist.Normal(0, 5))
        tau = numpyro.sample("tau", dist.HalfCauchy(5))
        z = numpyro.sample("z", dist.Normal().expand([8]).to_event())
        numpyro.sample("y", dist.Normal(mu + tau * z, ERRORS).to_event(), obs=EFFECTS)

    def regression():
        predictors, y = linear_data(FEW)
        beta = numpyro.sample("beta", dist.Normal(0, 5).expand([4]).to_event())
        sd = numpyro.sample("sd", dist.HalfNormal(2.5))
        numpyro.sample("y", dist.Normal(beta @ predictors.T, sd).to_event(), obs=y)

    return hierarchy if model == "schools" else regression


@cache
def compiled_nuts(model):
    import jax
    from numpyro.infer import MCMC, NUTS

    def chain(key):
        kernel = NUTS(numpyro_model(model), target_accept_prob=0.95)
        mcmc = MCMC(kernel, num_warmup=600, num_samples=1500, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples(), mcmc.get_extra_fields()["diverging"]

    return jax.jit(lambda seed: jax.lax.map(chain, jax.random.split(jax.random.key(seed), 4)))


def numpyro_nuts(rng, model):
    draws, divergent = compiled_nuts(model)(int(rng.integers(2**31)))
    return unconstrained(model, {k: np.array(v) for k, v in draws.items()}), np.array(divergent)


def numpyro_fit(rng, model, guide_name):
    import jax
    from numpyro import infer, optim

    fitting, drawing = jax.random.split(jax.random.key(int(rng.integers(2**31))))
    program = numpyro_model(model)
    guide = getattr(infer.autoguide, guide_name)(program)
    schedule = optim.Adam(lambda step: 0.03 / (1 + step / 500))
    svi = infer.SVI(program, guide, schedule, infer.Trace_ELBO())
    params = svi.run(fitting, 20_000, progress_bar=False).params
    draws = guide.sample_posterior(drawing, params, sample_shape=(1, 4000))
    return unconstrained(model, {k: np.array(v) for k, v in draws.items()})


def pymc_model(model):
    import pymc as pm

    logging.getLogger("pymc").setLevel(logging.ERROR)
    with pm.Model() as built:
        if model == "schools":
            mu, tau, z = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5), pm.Normal("z", shape=8)
            pm.Normal("y", mu + tau * z, ERRORS, observed=EFFECTS)
        else:
            predictors, y = linear_data(FEW)
            beta, sd = pm.Normal("beta", 0, 5, shape=4), pm.HalfNormal("sd", 2.5)
            pm.Normal("y", predictors @ beta, sd, observed=y)
    return built


def pymc_draws(model, fit):
    return unconstrained(model, {k: v.values for k, v in fit.posterior.data_vars.items()})


def pymc_advi(rng, model, method):
    import pymc as pm

    fitting, drawing = rng.integers(2**31, size=2).tolist()
    with pymc_model(model):
        fit = pm.fit(30_000, method=method, random_seed=fitting, progressbar=False)
        return pymc_draws(model, fit.sample(4000, random_seed=drawing))


def pymc_laplace(rng, model):
    from pymc_extras import fit_laplace

    seed = int(rng.integers(2**31))
    with pymc_model(model):
        return pymc_draws(model, fit_laplace(draws=4000, random_seed=seed, progressbar=False))


def pymc_pathfinder(rng, model):
    from pymc_extras import fit_pathfinder

    with pymc_model(model):
        fit = fit_pathfinder(
            num_draws=2000,
            num_draws_per_path=2000,
            random_seed=int(rng.integers(2**31)),
            concurrent=None,
            progressbar=False,
            display_summary=False,
        )
    return pymc_draws(model, fit)
