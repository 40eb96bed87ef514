"""Families with known mode masses and evidences, written blind to the method."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.special import expit, gammaln, logsumexp, softmax

CHAINS, DRAWS = 4, 1000
LOG_2PI = np.log(2 * np.pi)
FAMILIES = {}


@dataclass
class Case:
    """One run and its truth. A unimodal target has no labels."""

    x: np.ndarray
    scores: np.ndarray
    log_density: np.ndarray
    log_z: float | None = None
    labels: np.ndarray | None = None
    masses: np.ndarray | None = None
    log_weights: np.ndarray | None = None
    unordered: bool = False


def family(name, kind, make, **options):
    """Register a family.

    Kinds: right, wrong, stuck (shares); one (sound, unimodal); scores (contradict the density);
    column_right, column_wrong (a foreign column, with right or wrong draws).
    Options: overlap (masses depend on where the border is drawn), culprit, seeds, reweight.
    """
    FAMILIES[name] = {"kind": kind, "make": make, **options}


# Standard shapes: (draw(rng, n, d), normalised log density and gradient).
def _normal(z):
    return -0.5 * (z**2 + LOG_2PI).sum(-1), -z


NORMAL = (lambda rng, n, d: rng.normal(size=(n, d)), _normal)
LOGISTIC = (
    lambda rng, n, d: rng.logistic(size=(n, d)),
    lambda z: ((-z - 2 * np.logaddexp(0, -z)).sum(-1), 1 - 2 * expit(z)),
)


def student(nu):
    def draw(rng, n, d):
        return rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(nu, (n, 1)) / nu)

    def density(z):
        d, q = z.shape[-1], (z**2).sum(-1)
        c = gammaln((nu + d) / 2) - gammaln(nu / 2) - d / 2 * np.log(nu * np.pi)
        return c - (nu + d) / 2 * np.log1p(q / nu), -(nu + d) * z / (nu + q)[..., None]

    return draw, density


def log_gamma(a):
    def density(z):
        return (a * (z - np.exp(z) + np.log(a)) - gammaln(a)).sum(-1), a - a * np.exp(z)

    return lambda rng, n, d: np.log(rng.gamma(a, 1 / a, (n, d))), density


def banana(b):
    def draw(rng, n, d):
        z = rng.normal(size=(n, d))
        z[:, 1] += b * (z[:, 0] ** 2 - 1)
        return z

    def density(z):
        u = z.copy()
        u[..., 1] -= b * (z[..., 0] ** 2 - 1)
        lp, g = _normal(u)
        g[..., 0] += 2 * b * z[..., 0] * u[..., 1]
        return lp, g

    return draw, density


def funnel(s):
    def draw(rng, n, d):
        z = rng.normal(size=(n, d))
        z[:, 1:] *= np.exp(s * z[:, :1])
        return z

    def density(z):
        u, w, k = z.copy(), np.exp(-s * z[..., :1]), z.shape[-1] - 1
        u[..., 1:] *= w
        lp, g = _normal(u)
        g[..., 1:] *= w
        g[..., 0] += s * ((u[..., 1:] ** 2).sum(-1) - k)
        return lp - s * k * z[..., 0], g

    return draw, density


class Part:
    """An affine image of a standard shape; `at` gives the leading coordinates of its centre."""

    def __init__(self, d, at=0.0, scale=1.0, shape=NORMAL, rho=0.0):
        self.d, self.shape, self.mu = d, shape, np.zeros(d)
        self.mu[: np.size(at)] = at
        lag = np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
        self.root = np.reshape(scale, (-1, 1)) * np.linalg.cholesky(rho**lag)
        self.inverse = np.linalg.inv(self.root)
        self.log_det = np.log(np.abs(np.diag(self.root))).sum()

    def draw(self, rng, n):
        return self.mu + self.shape[0](rng, n, self.d) @ self.root.T

    def density(self, x):
        lp, g = self.shape[1]((x - self.mu) @ self.inverse.T)
        return lp - self.log_det, g @ self.inverse


class Mixture:
    log_z = -123.4

    def __init__(self, masses, *parts):
        self.masses, self.parts, self.d = np.array(masses) / np.sum(masses), parts, parts[0].d
        self.centres = np.array([p.mu for p in parts])

    def terms(self, x):
        lps, gs = zip(*(p.density(x) for p in self.parts), strict=True)
        return np.stack(lps, -1) + np.log(self.masses), np.stack(gs, -1)

    def density(self, x):
        lps, gs = self.terms(x)
        lp = np.logaddexp.reduce(lps, -1)
        return lp + self.log_z, (gs * np.exp(lps - lp[..., None])[..., None, :]).sum(-1)

    def label(self, x):
        return self.terms(x)[0].argmax(-1)

    def draw(self, rng, which):
        x = np.empty((*which.shape, self.d))
        for k, part in enumerate(self.parts):
            x[which == k] = part.draw(rng, (which == k).sum())
        return x


class Grid:
    """A posterior in one or two dimensions, solved by the midpoint rule on first use."""

    def __init__(self, log_p, box, cells, label=None):
        self.log_p, self.d = log_p, len(box)
        self.box, self.cells = np.array(box, float), cells
        self.label = label or (lambda x: np.zeros(x.shape[:-1], int))

    def __getattr__(self, name):
        self.step = np.diff(self.box)[:, 0] / self.cells
        axes = self.box[:, :1] + self.step[:, None] * (np.arange(self.cells) + 0.5)
        self.points = np.stack(np.meshgrid(*axes), -1).reshape(-1, self.d)
        lp = self.log_p(self.points)
        self.p, self.owner = softmax(lp), self.label(self.points)
        self.log_z = logsumexp(lp) + np.log(self.step).sum()
        self.masses = np.bincount(self.owner, self.p)
        return object.__getattribute__(self, name)

    def density(self, x):
        g = [(self.log_p(x + h) - self.log_p(x - h)) / 2e-6 for h in 1e-6 * np.eye(self.d)]
        return self.log_p(x), np.stack(g, -1)

    def draw(self, rng, which):
        x = np.empty((*which.shape, self.d))
        for k in np.unique(which):
            p = self.p * (self.owner == k)
            x[which == k] = self.points[rng.choice(len(p), (which == k).sum(), p=p / p.sum())]
        return x + self.step * rng.uniform(-0.5, 0.5, x.shape)


def case(target, x, **extra):
    lp, g = target.density(x)
    labels = target.label(x) if len(target.masses) > 1 else None
    return Case(x, g, lp, target.log_z, labels, target.masses, **extra)


def one(*args, **options):
    return Mixture([1], Part(*args, **options))


# Samplers: each returns a function from a generator to a Case.
def pick(rng, target, shares=None, size=(CHAINS, DRAWS)):
    p = target.masses if shares is None else np.array(shares) / np.sum(shares)
    return target.draw(rng, rng.choice(len(p), size, p=p))


def exact(target, shares=None):
    return lambda rng: case(target, pick(rng, target, shares))


def stuck(target, homes):
    return lambda rng: case(target, target.draw(rng, np.repeat(homes, DRAWS).reshape(-1, DRAWS)))


def sticky(target, shares, rate):
    """Exact within modes; the mode is redrawn from `shares` with probability `rate`."""

    def make(rng):
        fresh = rng.choice(len(shares), (CHAINS, DRAWS), p=shares)
        last = np.maximum.accumulate((rng.random(fresh.shape) < rate) * np.arange(DRAWS), 1)
        return case(target, target.draw(rng, np.take_along_axis(fresh, last, 1)))

    return make


def mala(target, step, homes=None, betas=(1.0,), jumps=None, keep=1):
    """MALA, with replica exchange over `betas` or jumps between two modes' centres.

    `jumps` gives, for each mode, the chance that a jump is tried; if they differ, the missing
    Hastings ratio makes the shares wrong.
    """
    beta = np.array(betas)[:, None]
    h = (step / np.sqrt(beta))[..., None]

    def make(rng):
        size = (len(betas), CHAINS)
        x = (
            target.draw(rng, np.broadcast_to(homes, size))
            if homes
            else pick(rng, target, None, size)
        )
        lp, g = target.density(x)
        out = []
        for t in range(DRAWS * keep):
            e = rng.normal(size=x.shape)
            y = x + h * e + h**2 / 2 * beta[..., None] * g
            lq, gq = target.density(y)
            back = e + h / 2 * beta[..., None] * (g + gq)
            ok = -rng.exponential(size=size) < beta * (lq - lp) + (e**2 - back**2).sum(-1) / 2
            x[ok], lp[ok], g[ok] = y[ok], lq[ok], gq[ok]
            if jumps:
                k = target.label(x)
                y = x + target.centres[1 - k] - target.centres[k]
                lq, gq = target.density(y)
                ok = (-rng.exponential(size=size) < lq - lp) & (target.label(y) != k)
                ok &= rng.random(size) < np.array(jumps)[k]
                x[ok], lp[ok], g[ok] = y[ok], lq[ok], gq[ok]
            for i in range(t % 2, len(betas) - 1, 2):
                ok = -rng.exponential(size=CHAINS) < (betas[i] - betas[i + 1]) * (lp[i + 1] - lp[i])
                for a in (x, lp, g):
                    a[i, ok], a[i + 1, ok] = a[i + 1, ok], a[i, ok]
            out.append(x[0].copy())
        return case(target, np.stack(out[::keep], 1))

    return make


def importance(target, proposal, assumed=None):
    """Importance sampling; `assumed` is the proposal that the weights wrongly divide by."""

    def make(rng):
        x = pick(rng, proposal, size=(1, CHAINS * DRAWS))
        lw = target.density(x)[0] - (assumed or proposal).density(x)[0]
        return case(target, x, log_weights=lw, unordered=True)

    return make


def smc(target, start, step):
    """Tempered SMC with resampling and random-walk moves."""

    def make(rng):
        n = CHAINS * DRAWS
        x = pick(rng, start, size=(n,))
        betas = np.linspace(0, 1, 9) ** 3
        for old, beta in pairwise(betas):
            l1, l0 = target.density(x)[0], start.density(x)[0]
            i = rng.choice(n, n, p=softmax((beta - old) * (l1 - l0)))
            x, lp = x[i], (beta * l1 + (1 - beta) * l0)[i]
            for _ in range(8):
                y = x + step / np.sqrt(beta + 0.02) * rng.normal(size=x.shape)
                lq = beta * target.density(y)[0] + (1 - beta) * start.density(y)[0]
                ok = -rng.exponential(size=n) < lq - lp
                x[ok], lp[ok] = y[ok], lq[ok]
        return case(target, x[None], unordered=True)

    return make


# Posteriors of small data sets.
_data = np.random.default_rng(2024)
Y_MIX = np.r_[_data.normal(-1.5, 1, 21), _data.normal(1.5, 1, 19)]
TIMES = np.arange(12) + _data.normal(0, 0.012, 12)
Y_WAVE = np.cos(2 * TIMES) + _data.normal(0, 0.5, 12)
BEACONS = np.array([[-3, 0], [0, 0.06], [3, 0]])
RANGES = np.linalg.norm(BEACONS - [1, 2.5], axis=1)


def _switching(x):
    a, b = (-0.5 * (Y_MIX - x[..., k, None]) ** 2 for k in range(2))
    return np.logaddexp(a + np.log(0.56), b + np.log(0.44)).sum(-1) - (x**2).sum(-1) / 18


def _wave(x):
    return -2 * ((Y_WAVE - np.cos(x * TIMES)) ** 2).sum(-1) - (x[..., 0] - 4) ** 2 / 18


def _ranges(x):
    r = np.linalg.norm(x[..., None, :] - BEACONS, axis=-1)
    return -((r - RANGES) ** 2).sum(-1) / 0.02


def _product(x):
    return -2 * (x[..., 0] * x[..., 1] - 3) ** 2 - ((x - 0.25) ** 2).sum(-1) / 4.5


def _phase(x):
    return (
        8 * np.cos(x[..., 0] - 1) - x[..., 0] ** 2 / 72 - 2 * (x[..., 1] - np.sin(x[..., 0])) ** 2
    )


def _ring(x):
    return -((np.linalg.norm(x, axis=-1) - 3) ** 2) / 0.08


def _cauchy(x):
    return -np.log1p((x - np.array([-6, -5.5, 5, 6.2])) ** 2).sum(-1)


def _cut(axis, *edges):
    return lambda x: np.searchsorted(edges, x[..., axis])


SWITCH = Grid(_switching, [(-3.5, 3.5)] * 2, 350, lambda x: (x[..., 0] > x[..., 1]).astype(int))
WAVE = Grid(_wave, [(-8, 16)], 60000, _cut(0, *np.pi * np.arange(-1, 4)))
MIRROR = Grid(_ranges, [(0, 2), (-3.5, 3.5)], 700, _cut(1, 0))
PRODUCT = Grid(_product, [(-9, 9)] * 2, 1200, lambda x: (x.sum(-1) > 0).astype(int))
PHASE = Grid(_phase, [(-34, 34), (-4, 4)], 1500, _cut(0, *1 + np.pi * np.arange(-7, 8, 2)))
CAUCHY = Grid(_cauchy, [(-60, 60)], 60000, _cut(0, 0))
RING = Grid(_ring, [(-4.5, 4.5)] * 2, 700)
ARC = Grid(lambda x: _ring(x) + 0.5 * x[..., 0], [(-4.5, 4.5)] * 2, 700)
FLAT = Grid(lambda x: -(x**8).sum(-1), [(-1.8, 1.8)] * 2, 500)
CROSS = Grid(lambda x: -2 * x.prod(-1) ** 2 - (x**2).sum(-1) / 8, [(-10, 10)] * 2, 1400)


def pair(d, gap, masses=(0.5, 0.5), first=None, second=None):
    return Mixture(masses, Part(d, **first or {}), Part(d, gap, **second or {}))


def both(d, gap, masses, **options):
    return pair(d, gap, masses, options, options)


T5 = {"shape": student(5)}
WIDTHS = pair(6, 12, (0.3, 0.7), {"scale": 0.2}, {"scale": 1.5})
CORRELATED = pair(10, [8, 8], (0.65, 0.35), {"rho": 0.9}, {"rho": -0.9})
HIDDEN = both(8, [1.2, -1.2], (0.5, 0.5), rho=0.97)
CURVED = pair(4, [0, -14], (0.3, 0.7), {"shape": banana(1)}, {"shape": banana(-1)})
FUNNELS = pair(8, 12, (0.4, 0.6), {"shape": funnel(0.7)})
TEN = Mixture(np.arange(3, 13), *(Part(6, 7 * _data.normal(size=6)) for _ in range(10)))
LINE = Mixture([1] * 6, *(Part(3, 5 * k) for k in range(6)))
SIGNS = Mixture([1] * 8, *(Part(5, 8 * np.array(s) - 4) for s in np.ndindex(2, 2, 2)))
SMALL = Mixture([0.78, 0.2, 0.02], Part(5), Part(5, 9, 0.7), Part(5, [0, 9], 0.4))
UNITS = both(6, [8e-4], (0.7, 0.3), scale=10.0 ** np.arange(-4, 8, 2))
NEAR = pair(3, 7, (0.3, 0.7), second={"scale": 0.8})
APART = pair(5, 10, (0.5, 0.5), second={"scale": 0.9})
SKEW50 = pair(50, 10, (0.3, 0.7), {"shape": log_gamma(2)}, {"shape": log_gamma(4)})

family("switch_right", "right", exact(SWITCH))
family("switch_wrong", "wrong", exact(SWITCH, (0.5, 0.5)), reweight=True)
family("switch_stuck", "stuck", stuck(SWITCH, [0, 0, 1, 1]))
family("aliases_wrong", "wrong", exact(WAVE, (0.3, 0.1, 0.1, 0.1, 0.2, 0.2)))
family("mirror_stuck_mala", "stuck", mala(MIRROR, 0.08, [0, 1, 0, 1]))
family("product_sign_wrong", "wrong", exact(PRODUCT, (0.52, 0.48)))
family("phase_right", "right", exact(PHASE))
family("cauchy_location_wrong", "wrong", exact(CAUCHY, (0.35, 0.65)))
family("widths_wrong", "wrong", exact(WIDTHS, (0.48, 0.52)), reweight=True)
family("correlations_wrong", "wrong", exact(CORRELATED, (0.47, 0.53)))
family("thin_direction_wrong", "wrong", exact(HIDDEN, (0.32, 0.68)))
family("bananas_right", "right", exact(CURVED))
family("bananas_wrong", "wrong", exact(CURVED, (0.48, 0.52)), reweight=True)
family("funnel_mode_right", "right", exact(FUNNELS))
family("ten_right", "right", exact(TEN))
family("ten_wrong", "wrong", exact(TEN, (23, *range(4, 13))))
family("line_gap5_wrong", "wrong", exact(LINE, (2, 2, 1, 1, 2, 4.2)), overlap=True)
family("eight_signs_wrong", "wrong", exact(SIGNS, (3.1, *[1] * 7)))
family("small_mode_right", "right", exact(SMALL))
family("big_mode_seldom_seen", "wrong", exact(pair(5, 9, (0.75, 0.25)), (0.992, 0.008)))
family("tiny_mode_overdrawn", "wrong", exact(pair(5, 9, (0.999, 0.001)), (0.82, 0.18)))
family("units_wrong", "wrong", exact(UNITS, (0.52, 0.48)))
family("gap3_wrong_d2", "wrong", exact(pair(2, 3), (0.3, 0.7)), overlap=True)
family("gap3_wrong_d20", "wrong", exact(pair(20, [0.7] * 20), (0.3, 0.7)), overlap=True)
family("gap4_rare_d10", "wrong", exact(pair(10, 4, (0.75, 0.25)), (0.94, 0.06)), overlap=True)
family(
    "gap4_student_wrong", "wrong", exact(both(10, 5.2, (1, 1), **T5), (0.31, 0.69)), overlap=True
)
family(
    "spike_beside_slab_wrong",
    "wrong",
    exact(pair(10, 4, (0.4, 0.6), second={"scale": 0.1}), (0.6, 0.4)),
)
family("student_d50_wrong", "wrong", exact(both(50, 14, (0.3, 0.7), **T5), (0.48, 0.52)), seeds=4)
family("skew_d50_stuck", "stuck", stuck(SKEW50, [0, 0, 1, 1]), seeds=4)
family("diagonal_d200_wrong", "wrong", exact(pair(200, [0.3] * 200), (0.32, 0.68)), seeds=2)
family("slow_switching_right", "right", sticky(NEAR, (0.3, 0.7), 0.02))
family("slow_switching_wrong", "wrong", sticky(NEAR, (0.55, 0.45), 0.05))
family("tempering_right", "right", mala(NEAR, 1.0, betas=(1, 0.45, 0.2, 0.08)))
family("jumps_no_hastings", "wrong", mala(APART, 1.0, jumps=(0.6, 0.25)))
family("curved_stuck_mala", "stuck", mala(CURVED, 0.6, [0, 0, 1, 1]))
family("importance_right", "right", importance(NEAR, both(3, 7, (0.7, 0.3), **T5)))
family(
    "importance_wrong_proposal",
    "wrong",
    importance(NEAR, both(3, 7, (0.7, 0.3), **T5), both(3, 7, (0.5, 0.5), **T5)),
)
family("smc_right", "right", smc(NEAR, one(3, 3, 5.0), 0.9))

family("student3", "one", exact(one(5, shape=student(3))))
family("cauchy", "one", exact(one(2, shape=student(1))))
family("log_gamma_half", "one", exact(one(8, shape=log_gamma(0.5))))
family("strong_banana", "one", exact(one(3, shape=banana(3))))
family("neal_funnel", "one", exact(one(10, shape=funnel(1.5))))
family("ring", "one", exact(RING))
family("horseshoe_arc", "one", exact(ARC))
family("flat_top", "one", exact(FLAT))
family("cross", "one", exact(CROSS))
family("logistic_d30", "one", exact(one(30, shape=LOGISTIC, rho=0.8)), seeds=4)
family("slow_mala", "one", mala(one(6, rho=0.9), 0.25))
family("banana_mala", "one", mala(one(2, shape=banana(1)), 0.6))
family("importance_one", "one", importance(one(6, rho=0.4), one(6, 0.3, 1.1, student(5))))


# Scores and columns that disagree.
def bad_score(make, j, change):
    def wrapped(rng):
        c = make(rng)
        c.scores[..., j] = change(c.scores[..., j], c.x)
        return c

    return wrapped


def bad_column(make, column):
    def wrapped(rng):
        c = make(rng)
        return replace(c, log_density=column(c, rng), log_z=None)

    return wrapped


def step_in_density(height):
    def make(rng):
        x = rng.normal(size=(CHAINS, DRAWS, 4))
        up = rng.random((CHAINS, DRAWS)) < expit(height)
        x[..., 2] = np.abs(x[..., 2]) * (2 * up - 1)
        lp, g = _normal(x)
        return Case(x, g, lp + height * up)

    return make


PLAIN, SKEWED = exact(one(5, rho=0.5)), exact(one(5, shape=log_gamma(3)))
for _name, _make, _j, _change in [
    ("score_doubled", PLAIN, 1, lambda g, x: 2 * g),
    ("score_15_percent_low", exact(one(20)), 6, lambda g, x: 0.85 * g),
    ("score_stopped", SKEWED, 3, lambda g, x: 0 * g),
    ("score_no_jacobian", SKEWED, 2, lambda g, x: g - 1),
    ("score_clipped", SKEWED, 0, lambda g, x: np.clip(g, -1.5, 1.5)),
    ("score_offset_student", exact(one(8, **T5)), 4, lambda g, x: g + 0.4),
    ("score_offset_two_modes", exact(NEAR), 1, lambda g, x: g + 0.5),
]:
    family(_name, "scores", bad_score(_make, _j, _change), culprit=f"x{_j + 1}")
family("density_step", "scores", step_in_density(1.2), culprit="x3")

# The last two have draws whose shares agree with the foreign column.
SCALES = pair(4, 2.0, (0.5, 0.5), {"scale": 0.15}, {"scale": 0.15})
for _name, _kind, _make, _column in [
    ("no_jacobian", "right", exact(SCALES), lambda c, r: c.log_density - c.x[..., 0]),
    ("no_weak_prior", "right", exact(APART), lambda c, r: c.log_density + (c.x**2).sum(-1) / 200),
    ("deviance", "right", exact(WIDTHS), lambda c, r: -2 * c.log_density),
    (
        "no_softplus_prior",
        "right",
        exact(APART),
        lambda c, r: c.log_density + np.logaddexp(0, c.x[..., 0] - 5) / 5,
    ),
    (
        "with_kinetic_energy",
        "right",
        exact(NEAR),
        lambda c, r: c.log_density - r.chisquare(3, c.log_density.shape) / 2,
    ),
    (
        "no_jacobian_agrees",
        "wrong",
        exact(SCALES, (expit(2), expit(-2))),
        lambda c, r: c.log_density - c.x[..., 0],
    ),
    (
        "no_weak_prior_agrees",
        "wrong",
        exact(APART, (expit(-1), expit(1))),
        lambda c, r: c.log_density + c.x[..., 0] ** 2 / 100,
    ),
]:
    family(f"column_{_name}", f"column_{_kind}", bad_column(_make, _column))


# Real fits. Each sampler is compiled once.
@cache
def _sampler(name):
    import blackjax
    import jax
    import jax.numpy as jnp
    import numpyro.infer as infer

    jax.config.update("jax_enable_x64", True)

    def switching(x):
        a, b = (-0.5 * (Y_MIX - x[k]) ** 2 for k in range(2))
        return jnp.logaddexp(a + np.log(0.56), b + np.log(0.44)).sum() - (x**2).sum() / 18

    def regression(x):
        squares = ((Y_FIT - DESIGN @ x[:-1]) ** 2).sum() + (x[:-1] ** 2).sum()
        return -(2 + sum(DESIGN.shape) / 2) * x[-1] - (2 + squares / 2) * jnp.exp(-x[-1])

    def schools(x):
        misfit = (EFFECTS - x[0] - jnp.exp(x[1]) * x[2:]) / ERRORS
        return -0.5 * ((misfit**2).sum() + (x[2:] ** 2).sum() + x[0] ** 2 / 25 + (x[1] - 1) ** 2)

    log_p = {"switching": switching, "regression": regression, "schools": schools}[name]

    def chain(key, start):
        if name == "schools":
            metric = jnp.ones(10).at[0].set(10.0)
            kernel = blackjax.nuts(log_p, 0.3, metric)

            def step(state, k):
                state = kernel.step(k, state)[0]
                return state, state.position

            x = jax.lax.scan(step, kernel.init(start), jax.random.split(key, DRAWS + 300))[1]
        else:
            init, sample = infer.hmc.hmc(lambda x: -log_p(x), algo="NUTS")

            def step(state, _):
                state = sample(state)
                return state, state.z

            x = jax.lax.scan(step, init(start, 300, rng_key=key), length=DRAWS + 300)[1]
        return x[300:], *jax.vmap(jax.value_and_grad(log_p))(x[300:])

    run = jax.jit(chain)
    return lambda seed, start: run(jax.random.PRNGKey(seed), start)


DESIGN = _data.normal(size=(25, 5)) + _data.normal(size=(25, 1))
Y_FIT = DESIGN @ _data.normal(size=5) + _data.normal(size=25)
EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def _fit(name, rng, starts):
    runs = [_sampler(name)(rng.integers(2**31), s) for s in starts]
    x, lp, g = (np.array(a) for a in zip(*runs, strict=True))
    return Case(x, g, lp)


def numpyro_switching(rng):
    c = _fit("switching", rng, 1.5 * np.array([[-1, 1], [1, -1]] * 2))
    return replace(c, log_z=SWITCH.log_z, labels=SWITCH.label(c.x), masses=SWITCH.masses)


def numpyro_regression(rng):
    n, p = DESIGN.shape
    precision, b = DESIGN.T @ DESIGN + np.eye(p), DESIGN.T @ Y_FIT
    rate, shape = 2 + (Y_FIT @ Y_FIT - b @ np.linalg.solve(precision, b)) / 2, 2 + n / 2
    log_z = (p * LOG_2PI - np.linalg.slogdet(precision)[1]) / 2
    log_z += gammaln(shape) - shape * np.log(rate)
    return replace(_fit("regression", rng, rng.normal(size=(CHAINS, p + 1))), log_z=log_z)


def _schools_marginal(x):
    v = ERRORS**2 + np.exp(2 * x[..., 1:])
    terms = LOG_2PI + np.log(ERRORS**2 / v) - (EFFECTS - x[..., :1]) ** 2 / v
    return (terms.sum(-1) - x[..., 0] ** 2 / 25 - (x[..., 1] - 1) ** 2) / 2


SCHOOLS = Grid(_schools_marginal, [(-25, 35), (-6, 7)], 300)


def blackjax_schools(rng):
    return replace(_fit("schools", rng, rng.normal(size=(CHAINS, 10)) / 2), log_z=SCHOOLS.log_z)


family("numpyro_switching", "stuck", numpyro_switching)
family("numpyro_regression", "one", numpyro_regression)
family("blackjax_schools", "one", blackjax_schools)
