"""Families of runs whose mode masses or evidence are known, for modes_round2.py.

A target maps points (..., d) to (log density, score). A family maps a generator to a Run.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import permutations

import numpy as np
from scipy import integrate, special, stats

CHAINS, DRAWS = 4, 1000
LOG_2PI = np.log(2 * np.pi)


@dataclass
class Run:
    x: np.ndarray
    scores: np.ndarray
    log_density: np.ndarray
    labels: np.ndarray  # the true mode of each draw
    mass: np.ndarray  # the true mass of each mode
    log_evidence: float | None
    log_weights: np.ndarray | None = None


@dataclass
class Family:
    name: str
    kind: str  # right, wrong, stuck, unimodal, scores or column
    make: Callable[[np.random.Generator], Run]
    overlap: bool = False  # the modes overlap, so their masses depend on where the border is
    blame: str | None = None  # the parameter whose score is wrong
    sound: bool = False  # a wrong column comes with right draws
    max_seeds: int | None = None


# Base laws: (normalised log density and score, sampler), for z of shape (..., d).


def normal():
    return (lambda z: (-0.5 * (z * z + LOG_2PI).sum(-1), -z), lambda rng, s: rng.normal(size=s))


def student(nu):
    def density(z):
        d, q = z.shape[-1], (z * z).sum(-1)
        c = special.gammaln((nu + d) / 2) - special.gammaln(nu / 2) - d / 2 * np.log(nu * np.pi)
        return c - (nu + d) / 2 * np.log1p(q / nu), -((nu + d) / (nu + q))[..., None] * z

    return density, lambda rng, s: rng.normal(size=s) / np.sqrt(rng.chisquare(nu, (s[0], 1)) / nu)


def independent_student(nu):
    return (
        lambda z: (stats.t.logpdf(z, nu).sum(-1), -(nu + 1) * z / (nu + z * z)),
        lambda rng, s: rng.standard_t(nu, s),
    )


def log_gamma(a):
    def density(z):
        e = np.exp(np.minimum(z, 200))
        return (a * z - e - special.gammaln(a)).sum(-1), a - e

    return density, lambda rng, s: np.log(rng.gamma(a, size=s))


def skew_normal(a):
    def density(z):
        tail = special.log_ndtr(a * z)
        ratio = np.sqrt(2 / np.pi) / special.erfcx(-a * z / np.sqrt(2))
        return (np.log(2) - 0.5 * (z * z + LOG_2PI) + tail).sum(-1), a * ratio - z

    return density, lambda rng, s: stats.skewnorm.rvs(a, size=s, random_state=rng)


def banana(b):
    """The last coordinate is normal about a parabola in the one before."""

    def density(z):
        u = z.copy()
        u[..., -1] -= b * (z[..., -2] ** 2 - 1)
        g = -u
        g[..., -2] += 2 * b * z[..., -2] * u[..., -1]
        return -0.5 * (u * u + LOG_2PI).sum(-1), g

    def draw(rng, s):
        z = rng.normal(size=s)
        z[:, -1] += b * (z[:, -2] ** 2 - 1)
        return z

    return density, draw


def funnel(k):
    """The first coordinate, times k, is the log scale of the others."""

    def density(z):
        v, m = z[..., 0], z.shape[-1] - 1
        precision, q = np.exp(-2 * k * v), (z[..., 1:] ** 2).sum(-1)
        g = -z * precision[..., None]
        g[..., 0] = -v - m * k + k * q * precision
        return -0.5 * (v * v + q * precision + (m + 1) * LOG_2PI) - m * k * v, g

    def draw(rng, s):
        z = rng.normal(size=s)
        z[:, 1:] *= np.exp(k * z[:, :1])
        return z

    return density, draw


def ring(radius):
    """A closed ridge in the first two coordinates: one connected mode."""
    area = integrate.quad(lambda r: r * np.exp(-0.5 * (r - radius) ** 2), 0, radius + 12)[0]

    def density(z):
        r = np.hypot(z[..., 0], z[..., 1])
        g = -z
        g[..., :2] *= ((r - radius) / r)[..., None]
        rest = -0.5 * (z[..., 2:] ** 2 + LOG_2PI).sum(-1)
        return rest - 0.5 * (r - radius) ** 2 - np.log(2 * np.pi * area), g

    def draw(rng, s):
        grid = np.linspace(0, radius + 8, 20001)
        cdf = integrate.cumulative_trapezoid(grid * np.exp(-0.5 * (grid - radius) ** 2), grid)
        r = np.interp(rng.random(s[0]), cdf / cdf[-1], grid[1:])
        z = rng.normal(size=s)
        z[:, :2] *= (r / np.hypot(z[:, 0], z[:, 1]))[:, None]
        return z

    return density, draw


class Part:
    """A base law, moved to a centre (padded with zeros), scaled and AR(1)-correlated."""

    def __init__(self, d, centre=(), scale=1.0, rho=0.0, base=None):
        self.centre = np.pad(np.array(centre, float), (0, d - len(centre)))
        lags = np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
        self.root = np.reshape(scale, (-1, 1)) * np.linalg.cholesky(rho**lags)
        self.inverse = np.linalg.inv(self.root)
        self.log_det = np.log(np.diag(self.root)).sum()
        self.density, self.sampler = base or normal()

    def __call__(self, x):
        value, g = self.density((x - self.centre) @ self.inverse.T)
        return value - self.log_det, g @ self.inverse

    def draw(self, rng, n):
        return self.centre + self.sampler(rng, (n, len(self.centre))) @ self.root.T


class Mixture:
    def __init__(self, mass, *parts, log_evidence=-37.5):
        self.mass, self.parts = np.array(mass) / np.sum(mass), parts
        self.d, self.log_evidence = len(parts[0].centre), log_evidence

    def terms(self, x):
        values, scores = zip(*(part(x) for part in self.parts), strict=True)
        return np.stack(values, -1) + np.log(self.mass), np.stack(scores, -1)

    def __call__(self, x):
        values, scores = self.terms(x)
        total = np.logaddexp.reduce(values, -1)
        weights = np.exp(values - total[..., None])
        return total + self.log_evidence, (scores * weights[..., None, :]).sum(-1)

    def label(self, x):
        return self.terms(x)[0].argmax(-1)

    def draw(self, rng, mode, n):
        return self.parts[mode].draw(rng, n)


def single(d, base=None, **options):
    return Mixture([1], Part(d, base=base, **options))


class Grid:
    """A posterior in two dimensions, integrated and drawn from on a fine grid."""

    d = 2

    def __init__(self, log_density, box, label=None, cells=(700, 300)):
        self.log_density = log_density
        self.label = label or (lambda x: np.zeros(x.shape[:-1], int))
        self.step = np.diff(box)[:, 0] / cells
        axes = [
            b[0] + h * (np.arange(n) + 0.5) for b, h, n in zip(box, self.step, cells, strict=True)
        ]
        self.points = np.stack(np.meshgrid(*axes), -1).reshape(-1, 2)
        self.values = np.concatenate([log_density(p) for p in np.array_split(self.points, 50)])
        total = special.logsumexp(self.values)
        self.log_evidence = total + np.log(self.step).sum()
        self.weights, self.labels = np.exp(self.values - total), self.label(self.points)
        self.mass = np.bincount(self.labels, self.weights)

    def __call__(self, x):
        f = self.log_density
        return f(x), np.stack([(f(x + h) - f(x - h)) / 2e-6 for h in 1e-6 * np.eye(2)], -1)

    def draw(self, rng, mode, n):
        """Independence Metropolis from the grid's histogram, which is already nearly exact."""
        p = self.weights * (self.labels == mode) / self.mass[mode]
        x, excess = np.zeros((n, 2)), np.full(n, -np.inf)
        for cell in rng.choice(len(p), (4, n), p=p):
            y = self.points[cell] + self.step * (rng.random((n, 2)) - 0.5)
            new = self.log_density(y) - self.values[cell]
            take = np.log(rng.random(n)) < new - excess
            x[take], excess[take] = y[take], new[take]
        return x


def log_normal(y, mean, sd):
    return -0.5 * (((y - mean) / sd) ** 2 + LOG_2PI) - np.log(sd)


@cache
def aliased_frequency():
    """A sinusoid seen at nearly whole times: frequencies a cycle apart fit almost equally."""
    rng = np.random.default_rng(11)
    t = np.arange(1, 9) + 0.004 * rng.normal(size=8)
    y = 1.5 * np.sin(2 * np.pi * 0.2 * t) + 0.3 * rng.normal(size=8)

    def f(x):
        w, a = x[..., :1], x[..., 1:]
        fit = log_normal(y, np.exp(a) * np.sin(2 * np.pi * w * t), 0.3).sum(-1)
        return fit + log_normal(w[..., 0], 0.9, 0.6) + log_normal(a[..., 0], 0.4, 0.1)

    def label(x):
        return np.clip(np.round(x[..., 0] - 0.2) + 2, 0, 6).astype(int)

    return Grid(f, [(-2.3, 4.7), (-0.2, 1.0)], label, (7000, 70))


@cache
def unequal_labels():
    """The two means of a mixture whose weights are fixed at 0.48 and 0.52."""
    rng = np.random.default_rng(12)
    y = np.r_[rng.normal(-2, 1, 17), rng.normal(2, 1, 23)]

    def f(x):
        a, b = log_normal(y, x[..., :1], 1), log_normal(y, x[..., 1:], 1)
        fit = np.logaddexp(a + np.log(0.48), b + np.log(0.52)).sum(-1)
        return fit + log_normal(x, 0, 5).sum(-1)

    return Grid(f, [(-4, 4), (-4, 4)], lambda x: (x[..., 0] > x[..., 1]) * 1, (400, 400))


@cache
def product_signs():
    """Only the product of two parameters is seen: two hyperbolic ridges."""

    def f(x):
        return log_normal(3, x[..., 0] * x[..., 1], 0.35) + log_normal(x, 0.15, 1.5).sum(-1)

    return Grid(f, [(-9, 9), (-9, 9)], lambda x: (x.sum(-1) > 0) * 1, (900, 900))


@cache
def two_moons():
    def f(x):
        ridge = -0.5 * ((np.hypot(x[..., 0], x[..., 1]) - 2) / 0.2) ** 2
        sides = log_normal(x[..., 0], -2, 0.45), log_normal(x[..., 0], 2, 0.45) + 1
        return ridge + np.logaddexp(*sides)

    return Grid(f, [(-4, 4), (-4, 4)], lambda x: (x[..., 0] > 0) * 1, (500, 500))


@cache
def separated_logistic():
    t = np.linspace(-1, 1, 12)

    def f(x):
        eta = np.sign(t) * (x[..., :1] + x[..., 1:] * t)
        return -np.logaddexp(0, -eta).sum(-1) + log_normal(x, 0, 10).sum(-1)

    return Grid(f, [(-25, 25), (-10, 65)], cells=(500, 400))


@cache
def two_observations():
    """A mean and a log sd from two observations."""

    def f(x):
        fit = log_normal(np.array([-0.6, 0.6]), x[..., :1], np.exp(x[..., 1:])).sum(-1)
        return fit + log_normal(x[..., 0], 0, 5) + log_normal(x[..., 1], 0, 1)

    return Grid(f, [(-25, 25), (-3, 6)], cells=(1500, 200))


# Samplers


def record(target, x, log_weights=None):
    value, scores = target(x)
    return Run(x, scores, value, target.label(x), target.mass, target.log_evidence, log_weights)


def draw_modes(target, rng, modes):
    x = np.empty((*modes.shape, target.d))
    for mode in np.unique(modes):
        x[modes == mode] = target.draw(rng, mode, int((modes == mode).sum()))
    return x


def draw_shares(target, rng, shares=None, shape=(CHAINS, DRAWS)):
    p = np.array(target.mass if shares is None else shares, float)
    return draw_modes(target, rng, rng.choice(len(p), shape, p=p / p.sum()))


def exact(target, shares=None):
    """Independent draws in the given shares, or the true ones. A grid is built on first use."""

    def make(rng):
        built = target if hasattr(target, "mass") else target()
        return record(built, draw_shares(built, rng, shares))

    return make


def stuck(target, modes):
    def make(rng):
        built = target if hasattr(target, "mass") else target()
        return record(built, draw_modes(built, rng, np.repeat(np.c_[list(modes)], DRAWS, 1)))

    return make


def langevin_step(target, rng, state, step, beta=1.0):
    x, value, g = state
    h, pull = np.asarray(step)[..., None], np.asarray(step**2 * beta / 2)[..., None]
    noise = rng.normal(size=x.shape)
    y = x + pull * g + h * noise
    new, new_g = target(y)
    back = (x - y - pull * new_g) / h
    odds = beta * (new - value) + 0.5 * (noise**2 - back**2).sum(-1)
    take = np.log(rng.random(value.shape)) < odds
    wide = take[..., None]
    return np.where(wide, y, x), np.where(take, new, value), np.where(wide, new_g, g)


def mala(target, step, modes=(0, 0, 0, 0), jump=None):
    """MALA from exact starts, with a proposal jump(rng, x) at every fourth step if given."""

    def make(rng):
        x = draw_modes(target, rng, np.array(modes))
        state, kept = (x, *target(x)), []
        for i in range(DRAWS + 100):
            state = langevin_step(target, rng, state, step)
            if jump and i % 4 == 0:
                y, log_odds = jump(rng, state[0], state[1])
                x = np.where((np.log(rng.random(len(y))) < log_odds)[:, None], y, state[0])
                state = (x, *target(x))
            kept.append(state[0])
        return record(target, np.stack(kept[100:], 1))

    return make


def scaled_jump(target, ratio, jacobian):
    """Map each of two modes onto the other; without the Jacobian, the narrow one gains."""
    centres = np.array([part.centre for part in target.parts])

    def jump(rng, x, value):
        mode = target.label(x)
        factor = ratio ** (1.0 - 2 * mode)
        y = centres[1 - mode] + factor[:, None] * (x - centres[mode])
        return y, target(y)[0] - value + jacobian * target.d * np.log(factor)

    return jump


def tempering(target, betas, step, correct=True):
    """Parallel tempering. The incorrect version takes swaps at 0.3 of the true exponent."""
    beta = np.array(betas)

    def make(rng):
        x = draw_shares(target, rng, shape=(CHAINS, len(beta)))
        state, kept = (x, *target(x)), []
        for i in range(2 * DRAWS + 300):
            state = langevin_step(target, rng, state, step / np.sqrt(beta), beta)
            low = np.arange(i % 2, len(beta) - 1, 2)
            odds = (beta[low] - beta[low + 1]) * (state[1][:, low + 1] - state[1][:, low])
            chain, pair = np.nonzero(
                np.log(rng.random(odds.shape)) < odds * (1 if correct else 0.3)
            )
            a = low[pair]
            for array in state:
                array[chain, a], array[chain, a + 1] = array[chain, a + 1], array[chain, a]
            kept.append(state[0][:, 0].copy())
        return record(target, np.stack(kept[300::2], 1))

    return make


def importance(target, proposal, shares=None):
    """Importance sampling. With `shares`, the weights divide by a density that was not drawn."""

    def make(rng):
        x = draw_shares(proposal, rng, shares)
        return record(target, x, target(x)[0] - proposal(x)[0])

    return make


def smc(target, spread, stages, step):
    """Four islands of tempered SMC from a wide normal, with systematic resampling."""
    start = single(target.d, scale=spread)

    def bridge(beta, x):
        return tuple((1 - beta) * a + beta * b for a, b in zip(start(x), target(x), strict=True))

    def make(rng):
        x, last = draw_shares(start, rng), 0.0
        for beta in np.geomspace(0.005, 1, stages):
            weights = special.softmax((beta - last) * (target(x)[0] - start(x)[0]), 1)
            for c in range(CHAINS):
                u = (np.arange(DRAWS) + rng.random()) / DRAWS
                x[c] = x[c, np.searchsorted(weights[c].cumsum(), u).clip(max=DRAWS - 1)]
            state = (x, *bridge(beta, x))
            size = step / np.sqrt(beta + spread**-2)
            for _ in range(10 if beta == 1 else 3):
                state = langevin_step(partial(bridge, beta), rng, state, size)
            x, last = state[0], beta
        return record(target, x)

    return make


# Faults in the recorded columns


def edited(make, **edits):
    def edit(rng):
        run = make(rng)
        return replace(run, **{field: change(run) for field, change in edits.items()})

    return edit


def wrong_score(make, column, change):
    def scores(run):
        s = run.scores.copy()
        s[..., column] = change(s[..., column], run.x)
        return s

    return edited(make, scores=scores)


def wrong_column(make, change):
    return edited(make, log_density=lambda run: change(run.log_density, run.x))


def six_digits(values):
    unit = 10.0 ** (np.floor(np.log10(np.abs(values) + 1e-300)) - 5)
    return np.round(values / unit) * unit


def stepped(d, column, at, height):
    """Exact draws of a normal whose log density drops by `height` where x[column] < at."""

    def make(rng):
        x = rng.normal(size=(10 * CHAINS * DRAWS, d))
        x = x[np.log(rng.random(len(x))) < -height * (x[:, column] < at)][: CHAINS * DRAWS]
        run = record(single(d), x.reshape(CHAINS, DRAWS, d))
        return replace(run, log_density=run.log_density - height * (run.x[..., column] < at))

    return make


# Real fits


def import_jax():
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax


def fitter(log_density, chain, starts, label, mass, log_evidence):
    jax = import_jax()
    chain, measure = jax.jit(chain), jax.jit(jax.vmap(jax.vmap(jax.value_and_grad(log_density))))

    def make(rng):
        x = np.stack([chain(jax.random.key(rng.integers(2**31)), s) for s in starts])
        value, scores = map(np.array, measure(x))
        return Run(x, scores, value, label(x), np.array(mass), log_evidence)

    return make


def numpyro_fit(model, starts, label=None, mass=(1.0,), log_evidence=None):
    jax = import_jax()
    from jax.flatten_util import ravel_pytree
    from numpyro.infer import NUTS
    from numpyro.infer.util import potential_energy

    unravel = ravel_pytree(starts[0])[1]

    def potential(x):
        return potential_energy(model, (), {}, unravel(x))

    def chain(key, start):
        kernel = NUTS(potential_fn=potential, target_accept_prob=0.9)

        def step(state, _):
            state = kernel.sample(state, (), {})
            return state, state.z

        return jax.lax.scan(step, kernel.init(key, 500, start), length=500 + DRAWS)[1][500:]

    flat = [ravel_pytree(s)[0] for s in starts]
    label = label or (lambda x: np.zeros(x.shape[:-1], int))
    return fitter(lambda x: -potential(x), chain, flat, label, mass, log_evidence)


@cache
def numpyro_factor():
    """One factor, whose sign is free; three chains start on one side and one on the other."""
    import numpyro
    import numpyro.distributions as dist

    rng = np.random.default_rng(21)
    loadings, factor = np.array([1.5, -1.0, 0.8, 1.2]), rng.normal(size=12)
    y = np.outer(factor, loadings) + 0.5 * rng.normal(size=(12, 4))

    def model():
        a = numpyro.sample("a", dist.Normal(0, 1).expand([4]))
        f = numpyro.sample("f", dist.Normal(0, 1).expand([12]))
        numpyro.sample("y", dist.Normal(f[:, None] * a, 0.5), obs=y)

    starts = [{"a": s * loadings, "f": s * factor} for s in (1, 1, 1, -1)]
    return numpyro_fit(model, starts, lambda x: (x[..., :4] @ loadings > 0) * 1, (0.5, 0.5))


@cache
def numpyro_regression():
    """Conjugate normal-inverse-gamma regression, with few rows for its columns."""
    import numpyro
    import numpyro.distributions as dist

    rng = np.random.default_rng(22)
    design = rng.normal(size=(15, 10)) + rng.normal(size=(15, 1))
    y = design @ rng.normal(size=10) + rng.normal(size=15)

    def model():
        sd = numpyro.sample("variance", dist.InverseGamma(2.0, 2.0)) ** 0.5
        beta = numpyro.sample("beta", dist.Normal(0, sd).expand([10]))
        numpyro.sample("y", dist.Normal(design @ beta, sd), obs=y)

    truth = stats.multivariate_t(shape=np.eye(15) + design @ design.T, df=4).logpdf(y)
    starts = [{"beta": np.zeros(10), "variance": np.zeros(())}] * CHAINS
    return numpyro_fit(model, starts, log_evidence=truth)


@cache
def numpyro_schools():
    import numpyro
    import numpyro.distributions as dist

    y, se = np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), np.array([15.0, 10, 16, 11, 9, 11, 10, 18])

    def model():
        mu = numpyro.sample("mu", dist.Normal(0, 5))
        tau = numpyro.sample("tau", dist.HalfCauchy(5))
        z = numpyro.sample("z", dist.Normal(0, 1).expand([8]))
        numpyro.sample("y", dist.Normal(mu + tau * z, se), obs=y)

    def marginal(tau):
        fit = stats.multivariate_normal(cov=25 + np.diag(se**2 + tau**2)).logpdf(y)
        return np.exp(fit + 30) * stats.halfcauchy.pdf(tau, scale=5)

    starts = [{"mu": np.zeros(()), "tau": np.zeros(()), "z": np.zeros(8)}] * CHAINS
    truth = np.log(integrate.quad(marginal, 0, 500, limit=200)[0]) - 30
    return numpyro_fit(model, starts, log_evidence=truth)


@cache
def blackjax_labels():
    """Three exchangeable components with free means and scales; chains in three labellings."""
    jax = import_jax()
    import blackjax

    means = np.array([-6.0, 0, 6])
    y = np.repeat(means, 30) + np.random.default_rng(23).normal(size=90) * np.repeat(
        [0.6, 1, 0.8], 30
    )
    orders = np.array(list(permutations(range(3))))

    def log_density(x):
        terms = -0.5 * ((y[:, None] - x[:3]) * jax.numpy.exp(-x[3:])) ** 2 - x[3:]
        return jax.nn.logsumexp(terms, 1).sum() - (x[:3] ** 2).sum() / 50 - 2 * (x[3:] ** 2).sum()

    def chain(key, start):
        kernel = blackjax.nuts(log_density, 0.08, np.ones(6))

        def step(state, key):
            state = kernel.step(key, state)[0]
            return state, state.position

        return jax.lax.scan(step, kernel.init(start), jax.random.split(key, DRAWS + 200))[1][200:]

    def label(x):
        return ((x[..., None, :3] - means[orders]) ** 2).sum(-1).argmin(-1)

    starts = [np.r_[means[orders[i]], np.zeros(3)] for i in (0, 0, 3, 5)]
    return fitter(log_density, chain, starts, label, np.full(6, 1 / 6), None)


def pair(d, gap, mass, first=None, second=None, **options):
    return Mixture(mass, Part(d, **(first or {})), Part(d, [gap], **(second or {})), **options)


def families():
    t5, gamma, skew = {"base": student(5)}, {"base": log_gamma(2)}, {"base": skew_normal(6)}
    close = pair(5, 3, [1, 1])
    widths = pair(8, 9, [3, 7], {"scale": 0.1}, {"rho": 0.5})
    crossed = pair(10, 9, [1, 3], {"rho": 0.9}, {"rho": -0.9})
    heavy = pair(50, 25, [3, 7], t5, {**t5, "scale": 1.3})
    skewed = pair(50, 12, [7, 3], gamma, {**skew, "scale": 1.4})
    tails = pair(30, 30, [1, 2], {"base": independent_student(5)}, {"rho": 0.4})
    curved = pair(6, 11, [1, 3], {"base": banana(1.0)}, {"base": banana(-1.5)})
    funnels = pair(8, 12, [2, 1], {"base": funnel(0.7)}, {"scale": 0.7})
    small = pair(6, 10, [97, 3], second={"scale": 0.5})
    neglected = pair(10, 10, [7, 3], second={"scale": 0.8})
    ten = Mixture(
        np.arange(3, 13),
        *(Part(4, [9 * (i % 5), 9 * (i // 5)], 0.6 + 0.05 * i, 0.1 * (i - 5)) for i in range(10)),
    )
    row = Mixture([1] * 6, *(Part(3, [3.5 * i]) for i in range(6)))
    signs = Mixture(
        [1] * 8, *(Part(12, [5 * (-1) ** (i >> b) for b in range(3)], rho=0.3) for i in range(8))
    )
    # A gap of 4 sd along a direction that no coordinate shows, inside a wide correlated cloud.
    cloud = Part(20, rho=0.95).root
    oblique = Mixture(
        [1, 1], Part(20, rho=0.95), Part(20, cloud @ np.resize([4, -4], 20) / 20**0.5, rho=0.95)
    )
    diffuse = Mixture([1, 1], Part(200), Part(200, np.full(200, 4 / 200**0.5)))
    diffuse50 = Mixture([1, 1], Part(50), Part(50, np.full(50, 3.2 / 50**0.5)))
    far = pair(200, 10, [3, 7], second={"scale": 0.97})
    spike = pair(10, 3, [1, 1], second={"scale": 0.15})
    jumping = pair(6, 12, [1, 1], second={"scale": 1.3})
    ladder = pair(4, 8, [1, 2], {"scale": 0.7}, {"rho": 0.3})
    three = Mixture([2, 3, 5], Part(4, [-6], 0.7), Part(4, [0, 6], rho=0.5), Part(4, [6]))
    proposal = Mixture([5, 3, 2], *(Part(4, p.centre, 1.1, base=student(6)) for p in three.parts))
    minor = Mixture([1, 1e-6, 0.5], Part(7), Part(7, [14], 1.2), Part(7, [-10], 0.8, 0.4))
    stan = pair(8, 9, [1, 3], gamma, log_evidence=-23456.7)
    betas = [1, 0.55, 0.3, 0.15, 0.07, 0.03]
    # Narrow modes, over which a dropped prior or Jacobian barely varies.
    narrow = {"scale": 0.03, "base": log_gamma(4)}
    scales, locations = (
        pair(5, 1.5, [1, np.exp(1.5)], narrow, narrow),
        pair(5, 3, [1, np.exp(-9 / 8)], narrow, narrow),
    )
    plain = pair(6, 9, [1, 2])

    def no_jacobian(value, x):
        return value - x[..., 0]

    def no_prior(value, x):
        return value + (x * x).sum(-1) / 8

    def real(build):
        return lambda rng: build()(rng)

    def rounded(make):
        return edited(
            make,
            x=lambda r: six_digits(r.x),
            scores=lambda r: six_digits(r.scores),
            log_density=lambda r: six_digits(r.log_density),
        )

    right, wrong = partial(Family, kind="right"), partial(Family, kind="wrong")
    apart, one = partial(Family, kind="stuck"), partial(Family, kind="unimodal")
    scores, column = partial(Family, kind="scores"), partial(Family, kind="column")
    return [
        right("gap3_right", make=exact(close), overlap=True),
        right("widths_right", make=exact(widths)),
        right("bananas_right", make=exact(curved)),
        right("funnel_mode_right", make=exact(funnels)),
        right("small_mode_right", make=exact(small)),
        right("ten_right", make=exact(ten)),
        right("aliases_right", make=exact(aliased_frequency)),
        right("hyperbolas_right", make=exact(product_signs)),
        right("six_digits_right", make=rounded(exact(stan))),
        right("tempering_right", make=tempering(ladder, betas, 0.8)),
        right("jumping_right", make=mala(jumping, 1.1, (0, 1, 0, 1), scaled_jump(jumping, 1.3, 1))),
        right("importance_right", make=importance(three, proposal)),
        right("smc_islands", make=smc(three, 6.0, 10, 0.8)),
        wrong("gap3_wrong", make=exact(close, [68, 32]), overlap=True),
        wrong("row_gap3.5_wrong", make=exact(row, [34, 10, 16, 14, 12, 14]), overlap=True),
        wrong("oblique_gap4_wrong", make=exact(oblique, [68, 32]), overlap=True),
        wrong(
            "diffuse_d50_gap3.2_wrong", make=exact(diffuse50, [69, 31]), overlap=True, max_seeds=5
        ),
        wrong("diffuse_d200_gap4_wrong", make=exact(diffuse, [70, 30]), overlap=True, max_seeds=2),
        wrong("d200_wrong", make=exact(far, [1, 1]), max_seeds=1),
        wrong("spike_on_shoulder_wrong", make=exact(spike, [3, 7])),
        wrong("crossed_wrong", make=exact(crossed, [43, 57])),
        wrong("t5_d50_wrong", make=exact(heavy, [1, 1]), max_seeds=5),
        wrong("skewed_d50_wrong", make=exact(skewed, [1, 1]), max_seeds=5),
        wrong("independent_t5_d30_wrong", make=exact(tails, [55, 45])),
        wrong("bananas_wrong", make=exact(curved, [45, 55])),
        wrong("funnel_mode_wrong", make=exact(funnels, [48, 52])),
        wrong("rarely_visited_wrong", make=exact(neglected, [99, 1])),
        wrong("small_mode_inflated", make=exact(small, [79, 21])),
        wrong("ten_wrong", make=exact(ten, np.arange(3, 13) + 22 * (np.arange(10) == 0))),
        wrong("eight_signs_wrong", make=exact(signs, [30] + [10] * 7)),
        wrong("aliases_wrong", make=exact(aliased_frequency, [0, 0, 1, 1, 1, 0, 0])),
        wrong("moons_wrong", make=exact(two_moons, [1, 1])),
        wrong("hyperbolas_wrong", make=exact(product_signs, [6, 4])),
        wrong("six_digits_wrong", make=rounded(exact(stan, [45, 55]))),
        wrong(
            "tempering_bad_swaps", make=tempering(ladder, betas, 0.8, correct=False), overlap=True
        ),
        wrong(
            "jumping_no_jacobian",
            make=mala(jumping, 1.1, (0, 1, 0, 1), scaled_jump(jumping, 1.3, 0)),
        ),
        wrong("importance_wrong_proposal", make=importance(three, proposal, [1, 1, 8])),
        apart("stuck_unequal_labels", make=stuck(unequal_labels, (0, 0, 0, 1))),
        apart("stuck_mala_negligible", make=mala(minor, 0.6, (0, 1, 1, 2))),
        apart("stuck_slow_mala", make=mala(pair(10, 14, [1, 4]), 0.3, (0, 0, 1, 1))),
        apart("numpyro_factor_sign", make=real(numpyro_factor)),
        apart("blackjax_label_switching", make=real(blackjax_labels)),
        one("cauchy", make=exact(single(3, student(1)))),
        one("t3_d20", make=exact(single(20, student(3), rho=0.6))),
        one("independent_t2", make=exact(single(8, independent_student(2)))),
        one("log_gamma_0.2", make=exact(single(6, log_gamma(0.2)))),
        one("skew_normal_d25", make=exact(single(25, skew_normal(10), rho=0.5))),
        one("sharp_banana", make=exact(single(2, banana(5.0)))),
        one("banana_mala", make=mala(single(4, banana(1.0)), 0.55)),
        one("neal_funnel", make=exact(single(10, funnel(1.5)))),
        one("mild_funnel_mala", make=mala(single(5, funnel(0.5)), 0.5)),
        one("ring", make=exact(single(3, ring(8.0)))),
        one("slow_mala", make=mala(single(10), 0.12)),
        one("slow_mala_ridge", make=mala(single(6, rho=0.98), 0.13)),
        one("t4_mala", make=mala(single(5, student(4)), 0.9)),
        one(
            "scale_mixture",
            make=edited(
                exact(pair(6, 0, [1, 1], second={"scale": 4.0})),
                labels=lambda r: 0 * r.labels,
                mass=lambda r: np.ones(1),
            ),
        ),
        one("wild_scales", make=exact(single(12, scale=np.geomspace(1e-4, 1e4, 12), rho=0.9))),
        one(
            "importance_unimodal",
            make=importance(
                single(5, log_gamma(1)), single(5, student(4), centre=[-0.5] * 5, scale=1.3)
            ),
        ),
        one("smc_unimodal", make=smc(single(5, banana(0.4)), 5.0, 10, 0.7)),
        one("separated_logistic", make=exact(separated_logistic)),
        one("two_observations", make=exact(two_observations)),
        one("numpyro_regression", make=real(numpyro_regression)),
        one("numpyro_schools", make=real(numpyro_schools)),
        scores(
            "score_scaled",
            make=wrong_score(exact(single(8, rho=0.5)), 2, lambda s, x: 1.3 * s),
            blame="x3",
        ),
        scores(
            "score_no_jacobian",
            make=wrong_score(exact(single(6, log_gamma(3))), 3, lambda s, x: s - 1),
            blame="x4",
        ),
        scores(
            "score_zero_d30",
            make=wrong_score(exact(single(30, student(6))), 16, lambda s, x: 0 * s),
            blame="x17",
        ),
        scores(
            "score_shift_funnel",
            make=wrong_score(exact(single(6, funnel(0.8))), 0, lambda s, x: s + 0.5),
            blame="x1",
        ),
        scores(
            "score_wrong_in_one_mode",
            make=wrong_score(exact(plain), 1, lambda s, x: s + 0.8 * (x[..., 0] > 4.5)),
            blame="x2",
        ),
        scores("jump_at_centre", make=stepped(5, 1, 0.0, 1.0), blame="x2"),
        scores("jump_in_tail_d15", make=stepped(15, 6, -1.0, 2.0), blame="x7"),
        column("no_jacobian_right", make=wrong_column(exact(scales), no_jacobian), sound=True),
        column("no_jacobian_wrong", make=wrong_column(exact(scales, [1, 1]), no_jacobian)),
        column("no_prior_right", make=wrong_column(exact(locations), no_prior), sound=True),
        column("no_prior_wrong", make=wrong_column(exact(locations, [1, 1]), no_prior)),
        column(
            "no_jacobian_unimodal",
            make=wrong_column(exact(single(6, log_gamma(2))), no_jacobian),
            sound=True,
        ),
        column("energy_column_right", make=wrong_column(exact(plain), lambda v, x: -v), sound=True),
        column(
            "no_jacobian_biased_draws",
            make=wrong_column(
                edited(
                    exact(single(6, log_gamma(2))),
                    scores=lambda r: r.scores + np.eye(6)[0],
                    log_density=lambda r: r.log_density + r.x[..., 0],
                ),
                no_jacobian,
            ),
        ),
    ]
