"""Targets, exact samplers and library fits of the third blind round."""

from functools import cache

import numpy as np

SIZE = (4, 1000)


@cache
def jax64():
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax


class Target:
    """A log density, written as `formula(xp, x)` over the last axis, and perhaps exact draws."""

    def __init__(self, d, formula, exact=None):
        self.d, self.formula, self.exact = d, formula, exact
        self.gradient = None

    def logp(self, x):
        with np.errstate(over="ignore", invalid="ignore"):
            return self.formula(np, x)

    def traced(self, x):
        return self.formula(jax64().numpy, x)

    def score(self, x):
        if self.gradient is None:
            self.gradient = jax64().jit(jax64().grad(lambda y: self.traced(y).sum()))
        return np.array(self.gradient(x))

    def run(self, x, **more):
        return {"x": x, "scores": self.score(x), **more}


def rotation(d):
    return np.linalg.qr(np.random.default_rng(d).normal(size=(d, d)))[0]


def decay(d, rho):
    return rho ** np.abs(np.subtract.outer(np.arange(d), np.arange(d)))


def mapped(target, matrix, shift=0.0):
    inverse = np.linalg.inv(matrix)
    return Target(
        target.d,
        lambda xp, x: target.formula(xp, (x - shift) @ inverse.T),
        lambda rng, size: target.exact(rng, size) @ matrix.T + shift,
    )


def normal(d):
    return Target(d, lambda xp, x: -(x**2).sum(-1) / 2, lambda rng, s: rng.normal(size=(*s, d)))


def gaussian(cov):
    return mapped(normal(len(cov)), np.linalg.cholesky(cov))


def student(d, nu):
    return Target(
        d,
        lambda xp, x: -(nu + d) / 2 * xp.log1p((x**2).sum(-1) / nu),
        lambda rng, s: rng.normal(size=(*s, d)) / np.sqrt(rng.chisquare(nu, (*s, 1)) / nu),
    )


def log_gamma(shapes):
    return Target(
        len(shapes),
        lambda xp, x: (x * np.array(shapes) - xp.exp(x)).sum(-1),
        lambda rng, s: np.log(rng.gamma(shapes, size=(*s, len(shapes)))),
    )


def dirichlet(alpha):
    """Log ratios to the last share."""

    def formula(xp, x):
        return x @ alpha[:-1] - alpha.sum() * xp.log1p(xp.exp(x).sum(-1))

    def exact(rng, size):
        logs = np.log(rng.gamma(alpha, size=(*size, len(alpha))))
        return logs[..., :-1] - logs[..., -1:]

    return Target(len(alpha) - 1, formula, exact)


def funnel(d, sd):
    def formula(xp, x):
        v, squares = x[..., 0], (x[..., 1:] ** 2).sum(-1)
        return -((v / sd) ** 2 + squares * xp.exp(-v) + (d - 1) * v) / 2

    def exact(rng, size):
        x = rng.normal(size=(*size, d))
        x[..., 0] *= sd
        x[..., 1:] *= np.exp(x[..., :1] / 2)
        return x

    return Target(d, formula, exact)


def banana(d, bend):
    def formula(xp, x):
        second = x[..., 1] - bend * (x[..., 0] ** 2 - 1)
        return -(x[..., 0] ** 2 + second**2 + (x[..., 2:] ** 2).sum(-1)) / 2

    def exact(rng, size):
        x = rng.normal(size=(*size, d))
        x[..., 1] += bend * (x[..., 0] ** 2 - 1)
        return x

    return Target(d, formula, exact)


DATA = np.random.default_rng(303)
EFFECTS = np.array([21.0, 3, -6, 11, 0, 5, 17, -2, 9])
ERRORS = np.array([12.0, 8, 13, 9, 7, 10, 9, 14, 15])
DESIGN = np.c_[np.ones(8), DATA.normal(size=(8, 2)) @ [[1, 0.6], [0, 0.8]]]
RESPONSE = DESIGN @ [1, 0.5, -1] + DATA.normal(size=8)
COVARIATES = np.c_[np.ones(60), DATA.normal(size=(60, 4)) @ np.linalg.cholesky(decay(4, 0.8)).T]
SIGNS = np.sign(COVARIATES @ [-1, 3, 0, -1, 1] + DATA.logistic(size=60))
SIGNED = SIGNS[:, None] * COVARIATES
RETURNS = DATA.normal(size=100) * np.exp(np.sin(np.arange(100) / 9))
COUNTS = DATA.poisson(np.exp(DATA.normal(-0.5, 1.2, size=(30, 1))), size=(30, 3)).sum(1)


def hierarchy_density(xp, x):
    """The mean, the log of the spread, and nine standardised effects."""
    mu, tau, z = x[..., :1], xp.exp(x[..., 1:2]), x[..., 2:]
    groups = -(z**2 + ((EFFECTS - mu - tau * z) / ERRORS) ** 2).sum(-1) / 2
    return groups + (-(mu**2) / 50 - xp.log1p(tau**2 / 25))[..., 0] + x[..., 1]


def regression_density(xp, x):
    """Three coefficients and the log of the noise, with flat priors."""
    squares = ((RESPONSE - x[..., :3] @ DESIGN.T) ** 2).sum(-1)
    return -8 * x[..., 3] - squares * xp.exp(-2 * x[..., 3]) / 2


def regression_draws(rng, size, freedom=5):
    best, squares = np.linalg.lstsq(DESIGN, RESPONSE)[:2]
    sigma = np.sqrt(squares / rng.chisquare(freedom, (*size, 1)))
    noise = rng.multivariate_normal(np.zeros(3), np.linalg.inv(DESIGN.T @ DESIGN), size)
    return np.concatenate([best + sigma * noise, np.log(sigma)], -1)


def volatility_density(xp, x):
    path = x[..., :1] + xp.exp(x[..., 1:2]) * (x[..., 2:] @ np.tril(decay(100, 0.95)).T)
    prior = x[..., 1] - 2 * xp.exp(2 * x[..., 1]) - x[..., 0] ** 2 / 8
    return prior - (x[..., 2:] ** 2 + path + RETURNS**2 * xp.exp(-path)).sum(-1) / 2


def counts_density(xp, x):
    rate = x[..., :1] + xp.exp(x[..., 1:2]) * x[..., 2:]
    prior = x[..., 1] - xp.exp(x[..., 1]) - x[..., 0] ** 2 / 8
    return prior + (COUNTS * rate - 3 * xp.exp(rate) - x[..., 2:] ** 2 / 2).sum(-1)


HIERARCHY = Target(11, hierarchy_density)
REGRESSION = Target(4, regression_density, regression_draws)
VOLATILITY = Target(102, volatility_density)
POISSON = Target(32, counts_density)
LOGISTIC = Target(5, lambda xp, x: -xp.logaddexp(0, -x @ SIGNED.T).sum(-1) - (x**2).sum(-1) / 50)


@cache
def nuts_program(target, draws):
    import blackjax

    jax = jax64()

    def chain(key, start):
        warm, main = jax.random.split(key)
        tuner = blackjax.window_adaptation(blackjax.nuts, target.traced, target_acceptance_rate=0.9)
        (state, tuned), _ = tuner.run(warm, start, num_steps=400)
        step = blackjax.nuts(target.traced, **tuned).step

        def advance(state, key):
            state, info = step(key, state)
            return state, (state.position, info.is_divergent)

        return jax.lax.scan(advance, state, jax.random.split(main, draws))[1]

    return jax.jit(chain)


def nuts(target, rng, draws=1000):
    program, key = nuts_program(target, draws), jax64().random.key
    chains = [program(key(rng.integers(2**31)), rng.uniform(-1, 1, target.d)) for _ in range(4)]
    x, divergent = (np.array(part) for part in zip(*chains, strict=True))
    return target.run(x, divergent=divergent)


@cache
def pymc_fit(target, method):
    """The mean and covariance of the fit, in the target's order of parameters."""
    import pymc as pm

    with pm.Model() as model:
        if target is HIERARCHY:
            mu, tau, z = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5), pm.Normal("z", shape=9)
            pm.Normal("y", mu + tau * z, ERRORS, observed=EFFECTS)
        else:
            beta, log_sigma = pm.Flat("beta", shape=3), pm.Flat("log_sigma")
            pm.Normal("y", pm.math.dot(DESIGN, beta), pm.math.exp(log_sigma), observed=RESPONSE)
        fit = pm.fit(30000, method=method, random_seed=3, progressbar=False)
    places = fit.groups[0].ordering
    order = np.concatenate([np.arange(target.d)[places[v.name][1]] for v in model.value_vars])
    return fit.mean.eval()[order], fit.cov.eval()[np.ix_(order, order)]


@cache
def numpyro_fit(target, name):
    jax = jax64()
    import numpyro
    from numpyro import distributions as dist
    from numpyro.infer import SVI, Trace_ELBO, autoguide

    def model():
        flat = dist.ImproperUniform(dist.constraints.real, (), (target.d,))
        numpyro.factor("density", target.traced(numpyro.sample("x", flat)))

    guide = getattr(autoguide, name)(model)
    optimiser = numpyro.optim.Adam(lambda step: 0.03 / (1 + step / 500))
    svi = SVI(model, guide, optimiser, Trace_ELBO(num_particles=4))
    params = svi.run(jax.random.key(3), 20000, progress_bar=False).params
    if name == "AutoNormal":
        return np.array(params["x_auto_loc"]), np.diag(params["x_auto_scale"] ** 2)
    fit = guide.get_posterior(params)
    return np.array(fit.mean), np.array(fit.covariance_matrix)
