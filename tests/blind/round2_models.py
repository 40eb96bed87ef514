"""Targets, samplers and libraries' fits for the second blind round."""

import logging
import os
import tempfile
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy import optimize, special

CHAINS = (4, 2000)


def load_jax():
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax


def seed_of(rng):
    return int(rng.integers(2**31))


class Posterior:
    """A log density `f(x, xp)` over the last axis, where `xp` is NumPy or JAX's NumPy."""

    def __init__(self, f, start):
        self.f, self.start = f, np.asarray(start, float)

    def logp(self, x):
        return self.f(x, np)

    @cached_property
    def gradient(self):
        jax = load_jax()
        return jax.jit(jax.grad(lambda x: self.f(x, jax.numpy).sum()))

    def score(self, x):
        return np.asarray(self.gradient(x))

    @cached_property
    def laplace(self):
        """The mode and a root of the covariance there."""
        fit = optimize.minimize(lambda x: -self.logp(x), self.start, jac=lambda x: -self.score(x))
        steps = 1e-5 * np.eye(len(fit.x))
        hessian = np.array([self.score(fit.x - h) - self.score(fit.x + h) for h in steps]) / 2e-5
        return fit.x, np.linalg.cholesky(np.linalg.inv(hessian))

    def near(self, rng, shape, spread=1.0):
        mode, root = self.laplace
        return mode + spread * rng.normal(size=(*shape, len(mode))) @ root.T

    @cached_property
    def nuts_chain(self):
        jax = load_jax()
        from numpyro.infer import MCMC, NUTS

        def chain(key, start):
            kernel = NUTS(potential_fn=lambda x: -self.f(x, jax.numpy), target_accept_prob=0.9)
            mcmc = MCMC(kernel, num_warmup=400, num_samples=1200, progress_bar=False)
            mcmc.run(key, init_params=start)
            return mcmc.get_samples(), mcmc.get_extra_fields()["diverging"]

        return jax.jit(chain)

    def nuts(self, rng):
        starts = self.start + 0.1 * rng.normal(size=(4, len(self.start)))
        runs = [self.nuts_chain(load_jax().random.PRNGKey(seed_of(rng)), x) for x in starts]
        x, divergent = map(np.array, zip(*runs, strict=True))
        return {"x": x, "scores": self.score(x), "divergent": divergent}


def posterior(start):
    """Turns a function that simulates data and gives a log density into a `Posterior`."""
    return lambda build: Posterior(build(np.random.default_rng(len(build.__name__))), start)


def squares(x):
    return (x**2).sum(-1) / 2


def bernoulli(y, eta, xp):
    return y * eta - xp.logaddexp(0, eta)


@posterior(np.zeros(21))
def kinetics(rng):
    """One compartment, an oral dose, eight patients with their own clearance and volume."""
    t = np.array([0.25, 0.5, 1, 2, 4, 8, 12])

    def log_level(x, xp):
        ka = xp.exp(0.5 + x[..., 0, None, None])
        volume = (x[..., 1:2] + 0.25 * xp.exp(x[..., 3:4]) * x[..., 5:13])[..., None]
        rate = 0.15 * xp.exp((x[..., 2:3] + 0.3 * x[..., 13:])[..., None] - volume)
        return xp.log((xp.exp(-rate * t) - xp.exp(-ka * t)) * ka / (ka - rate)) - volume

    y = log_level(np.r_[np.zeros(5), rng.normal(size=16)], np) + 0.3 * rng.normal(size=(8, 7))

    def f(x, xp):
        misfit = squares((y - log_level(x, xp)) / 0.3).sum(-1) * xp.exp(-2 * x[..., 4])
        return -misfit - 56 * x[..., 4] - squares(x[..., :5] / 0.4) - squares(x[..., 5:])

    return f


@posterior(np.zeros(70))
def items(rng):
    """A two-parameter item response model: ten slopes, ten difficulties, fifty abilities."""
    y = rng.random((50, 10)) < special.expit(1.3 * (rng.normal(size=(50, 1)) - rng.normal(size=10)))

    def f(x, xp):
        eta = xp.exp(x[..., None, :10]) * (x[..., 20:, None] - x[..., None, 10:20])
        return (
            bernoulli(y, eta, xp).sum((-1, -2)) - squares(x[..., :10] / 0.5) - squares(x[..., 10:])
        )

    return f


@posterior(np.zeros(4))
def occupancy(rng):
    """Site occupancy with imperfect detection, from three visits to each of 80 sites."""
    z = rng.normal(size=80)
    seen = rng.binomial(3, special.expit(-0.5 + 0.3 * z)) * (rng.random(80) < special.expit(z))

    def f(x, xp):
        present, detect = x[..., :1] + x[..., 1:2] * z, x[..., 2:3] + x[..., 3:] * z
        there = present + seen * detect - 3 * xp.logaddexp(0, detect)
        sites = xp.where(seen > 0, there, xp.logaddexp(0, there)) - xp.logaddexp(0, present)
        return sites.sum(-1) - squares(x / 1.5)

    return f


@posterior(np.zeros(4))
def galaxy(rng):
    """A Sersic profile over a flat sky: log brightness, log radius, log index and sky."""
    log_r = np.log(np.linspace(0.2, 4, 20))

    def light(x, xp):
        index = 1.5 * xp.exp(x[..., 2:3])
        fall = (2 * index - 1 / 3) * (xp.exp((log_r - x[..., 1:2]) / index) - 1)
        return xp.exp(x[..., :1] - fall) + x[..., 3:]

    y = light(np.zeros(4), np) + 0.15 * rng.normal(size=20)
    return lambda x, xp: -squares((y - light(x, xp)) / 0.15) - squares(x / 0.5)


@posterior(np.zeros(3))
def quantile(rng):
    """Regression on the ninth decile, whose log density has a kink at every datum."""
    design = np.c_[np.ones(40), rng.normal(size=(40, 2))]
    y = rng.standard_t(4, 40)

    def f(x, xp):
        r = y - x @ design.T
        return -2 * xp.maximum(0.9 * r, -0.1 * r).sum(-1)

    return f


@posterior([0, 0, 0.2])
def floods(rng):
    """A generalised extreme value fit to 50 maxima: the support depends on the parameters."""
    y = (rng.exponential(size=50) ** -0.2 - 1) / 0.2

    def f(x, xp):
        shape = x[..., 2:]
        u = 1 + shape * (y - x[..., :1]) * xp.exp(-x[..., 1:2])
        w = xp.log(xp.maximum(u, 1e-300)) / shape
        terms = xp.where(u > 0, -(1 + shape) * w - xp.exp(xp.minimum(-w, 500)), -1e200)
        return terms.sum(-1) - 50 * x[..., 1] - squares(shape / 0.3)

    return f


DESIGN = np.c_[np.ones(300), np.random.default_rng(1).normal(size=(300, 5))]
DESIGN[:, 2] = 0.9 * DESIGN[:, 1] + 0.4 * DESIGN[:, 2]
CASES = np.random.default_rng(2).random(300) < special.expit(DESIGN @ [-2.5, 1, 0, 0.5, 0, -0.5])
logistic = Posterior(
    lambda x, xp: bernoulli(CASES, x @ DESIGN.T, xp).sum(-1) - squares(x / 2), np.zeros(6)
)


def minibatch_score(rng, x, size):
    rows = rng.integers(300, size=(*x.shape[:-1], size))
    residual = CASES[rows] - special.expit((DESIGN[rows] * x[..., None, :]).sum(-1))
    return 300 * (residual[..., None] * DESIGN[rows]).mean(-2) - x / 4


def metropolis(rng, logp, x, root, draws, thin=1, burn=100):
    out, level = [], logp(x)
    for _ in range(draws + burn):
        for step in rng.normal(size=(thin, *x.shape)) @ root.T:
            proposed = logp(x + step)
            accept = proposed - level > -rng.exponential(size=len(x))
            x, level = x + step * accept[:, None], np.where(accept, proposed, level)
        out.append(x)
    return np.stack(out[burn:], 1)


def stretch(rng, target, walkers, draws, power):
    """The affine-invariant stretch move, which is right if `power` is d - 1."""
    x, out, half = target.near(rng, (2, walkers // 2)), [], walkers // 2
    level = target.logp(x)
    for _ in range(draws + 300):
        for k in (0, 1):
            z, other = (1 + rng.random(half)) ** 2 / 2, x[1 - k, rng.integers(half, size=half)]
            y = other + z[:, None] * (x[k] - other)
            proposed = target.logp(y)
            accept = power * np.log(z) + proposed - level[k] > -rng.exponential(size=half)
            x[k, accept], level[k, accept] = y[accept], proposed[accept]
        out.append(np.concatenate(x))
    return np.stack(out[300:], 1)


def autoregression(rng, d, rho, shape=CHAINS):
    """Stationary chains of standard normals."""
    z = rng.normal(size=(*shape, d))
    for t in range(1, shape[1]):
        z[:, t] = rho * z[:, t - 1] + np.sqrt(1 - rho**2) * z[:, t]
    return z


def rotation(d):
    return np.linalg.qr(np.random.default_rng(d).normal(size=(d, d)))[0]


EFFECT = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERROR = np.array([15.0, 10, 16, 11, 9, 11, 10, 18]) / 1.5


def trials_exact(rng, shape=CHAINS, jacobian=1):
    """A meta-analysis, not centred: the mean, log tau and eight standardised effects."""
    grid = np.arange(-14, 5, 0.001)
    variance = ERROR**2 + np.exp(2 * grid)[:, None]
    precision, total = (1 / variance).sum(1) + 0.01, (EFFECT / variance).sum(1)
    level = (
        total**2 / precision - np.log(precision) - (np.log(variance) + EFFECT**2 / variance).sum(1)
    )
    k = rng.choice(
        len(grid), shape, p=special.softmax(level / 2 + jacobian * grid - np.exp(2 * grid) / 200)
    )
    mean = rng.normal(total[k] / precision[k], precision[k] ** -0.5)[..., None]
    log_tau = (grid[k] + rng.uniform(-5e-4, 5e-4, shape))[..., None]
    z = rng.normal(np.exp(log_tau) * (EFFECT - mean) / variance[k], ERROR / np.sqrt(variance[k]))
    return np.concatenate([mean, log_tau, z], -1)


def trials_score(x):
    mean, tau, z = x[..., :1], np.exp(x[..., 1:2]), x[..., 2:]
    r = (EFFECT - mean - tau * z) / ERROR**2
    by_tau = tau * (r * z).sum(-1, keepdims=True) + 1 - tau**2 / 100
    return np.concatenate([r.sum(-1, keepdims=True) - mean / 100, by_tau, tau * r - z], -1)


FEW_X = DESIGN[:11, :4]
FEW_Y = FEW_X @ [1, 2, -1, 0.5] + np.random.default_rng(3).normal(size=11)
FEW_FIT, (FEW_SSE,) = np.linalg.lstsq(FEW_X, FEW_Y)[:2]
FEW_ROOT = np.linalg.cholesky(np.linalg.inv(FEW_X.T @ FEW_X))


def few_exact(rng, shape=CHAINS, df=7):
    """A regression on eleven data with flat priors: four coefficients and log sigma."""
    sigma = np.sqrt(FEW_SSE / rng.chisquare(df, (*shape, 1)))
    beta = FEW_FIT + sigma * rng.normal(size=(*shape, 4)) @ FEW_ROOT.T
    return np.concatenate([beta, np.log(sigma)], -1)


def few_score(x):
    r, precision = FEW_Y - x[..., :4] @ FEW_X.T, np.exp(-2 * x[..., 4:])
    return np.concatenate([precision * r @ FEW_X, precision * 2 * squares(r)[..., None] - 11], -1)


STAN = {
    "trials": """data { vector[8] y, s; }
        parameters { real mu; real<lower=0> tau; vector[8] z; }
        model { mu ~ normal(0, 10); tau ~ normal(0, 10); z ~ std_normal();
                y ~ normal(mu + tau * z, s); }""",
    "few": """data { matrix[11, 4] X; vector[11] y; }
        parameters { vector[4] beta; real<lower=0> sigma; }
        model { y ~ normal(X * beta, sigma); target += -log(sigma); }""",
}


@cache
def stan_model(name):
    import cmdstanpy

    cmdstanpy.utils.get_logger().setLevel(logging.ERROR)
    prefix = Path(os.environ["KSDMON_CMDSTAN_PREFIX"])
    cmdstanpy.set_cmdstan_path(str(prefix / "bin" / "cmdstan"))
    path = Path(tempfile.gettempdir()) / f"ksdmon-round2-{os.getuid()}" / f"{name}.stan"
    if not path.exists() or path.read_text() != STAN[name]:
        path.parent.mkdir(exist_ok=True)
        path.write_text(STAN[name])
    compiler = prefix / "bin" / "x86_64-conda-linux-gnu-g++"
    return cmdstanpy.CmdStanModel(stan_file=path, cpp_options={"CXX": str(compiler)})


def stan(name, method, rng, **options):
    data, score, d, scale = {
        "trials": ({"y": EFFECT, "s": ERROR}, trials_score, 10, 1),
        "few": ({"X": FEW_X, "y": FEW_Y}, few_score, 5, 4),
    }[name]
    fit = getattr(stan_model(name), method)(data=data, seed=seed_of(rng), **options)
    table = fit.variational_sample if method == "variational" else fit.draws()
    x = np.array(table[..., -d:])
    x = x.swapaxes(0, 1).copy() if x.ndim == 3 else x[None]
    x[..., scale] = np.log(x[..., scale])
    return {"x": x, "scores": score(x)}


@cache
def numpyro_guide(target, name, steps):
    jax = load_jax()
    import numpyro
    from numpyro import distributions, infer
    from numpyro.infer import autoguide

    def model():
        flat = distributions.ImproperUniform(distributions.constraints.real, (), target.start.shape)
        numpyro.factor("density", target.f(numpyro.sample("x", flat), jax.numpy))

    guide = getattr(autoguide, name)(
        model, init_loc_fn=infer.init_to_value(values={"x": target.start})
    )
    svi = infer.SVI(
        model, guide, numpyro.optim.Adam(lambda t: 0.02 / (1 + t / 300)), infer.Trace_ELBO(8)
    )
    params = svi.run(jax.random.PRNGKey(0), steps, progress_bar=False).params
    return lambda rng: np.asarray(
        guide.sample_posterior(jax.random.PRNGKey(seed_of(rng)), params, sample_shape=CHAINS)["x"]
    )
