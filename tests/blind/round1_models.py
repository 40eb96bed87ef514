"""Targets and samplers of the first blind round. Scores come from JAX's derivatives."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
from scipy import optimize

jax.config.update("jax_enable_x64", True)
SIZE = (4, 2000)


def key_of(rng):
    return jax.random.key(rng.integers(2**31))


class Target:
    """A log density of one point, and exact draws where there are any."""

    def __init__(self, d, logp, exact=None):
        self.d, self.logp, self.exact = d, logp, exact
        self.batch = jax.jit(jax.vmap(jax.value_and_grad(logp)))

    def at(self, x):
        logp, scores = self.batch(x.reshape(-1, self.d))
        return np.array(logp).reshape(x.shape[:-1]), np.array(scores).reshape(x.shape)

    def run(self, x, **more):
        x = np.array(x)
        return {"x": x, "scores": self.at(x)[1], **more}


def rotation(d):
    return np.linalg.qr(np.random.default_rng(d).normal(size=(d, d)))[0]


def mapped(base, matrix, shift=0.0):
    inverse = np.linalg.inv(matrix)
    return Target(
        base.d,
        lambda x: base.logp((x - shift) @ inverse),
        lambda rng, size: base.exact(rng, size) @ matrix + shift,
    )


def normal(d):
    return Target(d, lambda x: -x @ x / 2, lambda rng, size: rng.normal(size=(*size, d)))


def autoregression(d, rho):
    lags = np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
    return mapped(normal(d), np.linalg.cholesky(rho**lags).T)


def student(d, df):
    return Target(
        d,
        lambda x: -(df + d) / 2 * jnp.log1p(x @ x / df),
        lambda rng, size: rng.normal(size=(*size, d)) / np.sqrt(rng.chisquare(df, (*size, 1)) / df),
    )


def log_gamma(shapes):
    return Target(
        len(shapes),
        lambda x: jnp.sum(shapes * x - jnp.exp(x)),
        lambda rng, size: np.log(rng.gamma(shapes, size=(*size, len(shapes)))),
    )


def banana(d, bend):
    def exact(rng, size):
        x = rng.normal(size=(*size, d))
        x[..., 1] += bend * (x[..., 0] ** 2 - 1)
        return x

    return Target(d, lambda x: -jnp.sum(x.at[1].add(-bend * (x[0] ** 2 - 1)) ** 2) / 2, exact)


def funnel(d, sd):
    def logp(x):
        return -((x[0] / sd) ** 2 + (d - 1) * x[0] + jnp.exp(-x[0]) * x[1:] @ x[1:]) / 2

    def exact(rng, size):
        top = sd * rng.normal(size=(*size, 1))
        return np.concatenate([top, np.exp(top / 2) * rng.normal(size=(*size, d - 1))], -1)

    return Target(d, logp, exact)


def spike_and_slab(d, spike):
    def logp(x):
        return jnp.logaddexp(-((x / spike) ** 2) / 2 - np.log(spike), -(x**2) / 2).sum()

    return Target(
        d, logp, lambda rng, size: rng.normal(size=(*size, d)) * rng.choice([spike, 1], (*size, d))
    )


def logistic(n, d, rho, strength, prior):
    rng = np.random.default_rng(n)
    design = np.sqrt(1 - rho) * rng.normal(size=(n, d)) + np.sqrt(rho) * rng.normal(size=(n, 1))
    y = 1.0 * (rng.logistic(size=n) < design @ rng.normal(0, strength, d))
    signed = design * (2 * y - 1)[:, None]
    target = Target(d, lambda b: jax.nn.log_sigmoid(signed @ b).sum() - b @ b / (2 * prior**2))
    target.design, target.y, target.signed, target.prior = design, y, signed, prior
    return target


EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def schools(centred):
    """Eight schools: the mean, the log of the scale, and the effects."""

    def logp(x):
        mu, tau = x[0], jnp.exp(x[1])
        z, theta = ((x[2:] - mu) / tau, x[2:]) if centred else (x[2:], mu + tau * x[2:])
        prior = -(mu**2) / 50 - jnp.log1p(tau**2 / 25) + (1 - 8 * centred) * x[1] - z @ z / 2
        return prior - jnp.sum(((EFFECTS - theta) / ERRORS) ** 2) / 2

    return Target(10, logp)


def poisson_groups(groups):
    """An intercept, a slope, the log of the groups' scale, and non-centred effects."""
    rng = np.random.default_rng(3)
    covariate = rng.normal(size=(groups, 4))
    y = rng.poisson(np.exp(0.5 + 0.4 * covariate + rng.normal(0, 0.8, (groups, 1))))

    def logp(x):
        eta = x[0] + x[1] * covariate + jnp.exp(x[2]) * x[3:, None]
        prior = -x[:2] @ x[:2] / 8 + x[2] - jnp.exp(2 * x[2]) / 2 - x[3:] @ x[3:] / 2
        return prior + jnp.sum(y * eta - jnp.exp(eta))

    return Target(groups + 3, logp)


def volatility(days):
    """A level, the log of the step's size, and the steps of a random walk in log variance."""
    rng = np.random.default_rng(4)
    y = rng.normal(size=days) * np.exp(np.cumsum(rng.normal(0, 0.2, days)) / 2)

    def logp(x):
        h = x[0] + jnp.exp(x[1]) * jnp.cumsum(x[2:])
        prior = -(x[0] ** 2) / 2 - 2 * (x[1] + 2) ** 2 - x[2:] @ x[2:] / 2
        return prior - jnp.sum(h + y**2 * jnp.exp(-h)) / 2

    return Target(days + 2, logp)


@cache
def laplace(target):
    """The mode, and the upper Cholesky factor of the inverse curvature there."""
    mode = optimize.minimize(lambda x: [-a for a in target.at(x)], np.zeros(target.d), jac=True).x
    curvature = -jax.jit(jax.hessian(target.logp))(mode)
    return mode, np.linalg.cholesky(np.linalg.inv(curvature)).T


def hamiltonian(target, rng, x, draws, step, leaps=1, adjust=True):
    """HMC with a jittered step. One leap makes it MALA, or unadjusted Langevin."""
    logp, score = target.at(x)
    kept = []
    for _ in range(draws):
        size = step * (rng.uniform(0.6, 1.2, (len(x), 1)) if adjust else 1)
        start = rng.normal(size=x.shape)
        y, momentum, new_score = x, start, score
        for _ in range(leaps):
            momentum = momentum + size / 2 * new_score
            y = y + size * momentum
            new_logp, new_score = target.at(y)
            momentum = momentum + size / 2 * new_score
        gain = new_logp - logp + (start**2 - momentum**2).sum(-1) / 2
        move = (-rng.exponential(size=len(x)) < gain) | (not adjust)
        x, score = np.where(move[:, None], y, x), np.where(move[:, None], new_score, score)
        logp = np.where(move, new_logp, logp)
        kept.append(x)
    return np.stack(kept, 1)


@cache
def walker(target):
    def step(x, noise):
        move = -noise[1] < target.logp(x + noise[0]) - target.logp(x)
        return (jnp.where(move, x + noise[0], x),) * 2

    return jax.jit(jax.vmap(lambda x, jumps, bars: jax.lax.scan(step, x, (jumps, bars))[1]))


def metropolis(target, rng, x, draws, root):
    jumps = rng.normal(size=(len(x), draws, target.d)) @ root
    return np.array(walker(target)(x, jumps, rng.exponential(size=jumps.shape[:2])))


def stretch(target, rng, x, draws, power):
    """The stretch move of an ensemble, which is right when `power` is d - 1."""
    x, half, kept = x.copy(), len(x) // 2, []
    logp = target.at(x)[0]
    for _ in range(draws):
        for own in (np.arange(half), half + np.arange(half)):
            partner = x[rng.choice((own + half) % len(x), half)]
            z = (1 + rng.random(half)) ** 2 / 2
            y = partner + z[:, None] * (x[own] - partner)
            new = target.at(y)[0]
            move = -rng.exponential(size=half) < power * np.log(z) + new - logp[own]
            x[own[move]], logp[own[move]] = y[move], new[move]
        kept.append(x.copy())
    return np.stack(kept, 1)


@cache
def nuts_chains(target, draws, accept):
    import blackjax

    def chain(key):
        first, second, third = jax.random.split(key, 3)
        warmup = blackjax.window_adaptation(
            blackjax.nuts, target.logp, target_acceptance_rate=accept
        )
        start = jax.random.uniform(first, (target.d,), minval=-1)
        (state, tuned), _ = warmup.run(second, start, 400)

        def step(state, key):
            state, info = blackjax.nuts(target.logp, **tuned).step(key, state)
            return state, (state.position, info.is_divergent)

        return jax.lax.scan(step, state, jax.random.split(third, draws))[1]

    return jax.jit(lambda key: jax.lax.map(chain, jax.random.split(key, 4)))


def nuts(target, rng, draws=1500, accept=0.9):
    x, divergent = nuts_chains(target, draws, accept)(key_of(rng))
    return target.run(x, divergent=np.array(divergent))


def tempered_smc(target, rng, last_power):
    """From a logistic model's prior to a power of its likelihood, ending on a resampling."""

    def likelihood(x):
        return -np.logaddexp(0, -x @ target.signed.T).sum(-1)

    x = rng.normal(0, target.prior, (4000, target.d))
    fit, power = likelihood(x), 0
    for new_power in last_power * np.linspace(0, 1, 15)[1:] ** 3:
        for _ in range(8):
            y = x + 0.8 * rng.normal(size=x.shape) @ np.linalg.cholesky(np.cov(x.T)).T
            new = likelihood(y)
            gain = power * (new - fit) + (x**2 - y**2).sum(-1) / (2 * target.prior**2)
            move = -rng.exponential(size=len(x)) < gain
            x[move], fit[move] = y[move], new[move]
        weights = np.exp((new_power - power) * (fit - fit.max()))
        chosen = np.sort(rng.choice(len(x), len(x), p=weights / weights.sum()))
        x, fit, power = x[chosen], fit[chosen], new_power
    return x[None]


def pymc_model(target):
    """The PyMC form of a logistic target, or else of the non-centred eight schools."""
    import pymc as pm

    with pm.Model() as model:
        if hasattr(target, "design"):
            beta = pm.Normal("beta", 0, target.prior, shape=target.d)
            pm.Bernoulli("y", logit_p=target.design @ beta, observed=target.y)
        else:
            mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
            pm.Normal("y", mu + tau * pm.Normal("z", shape=8), ERRORS, observed=EFFECTS)
    return model


@cache
def pymc_fit(target, method):
    """The mean and the upper Cholesky factor of a normal approximation."""
    import pymc as pm

    with pymc_model(target) as model:
        if method == "laplace":
            point = pm.find_MAP(progressbar=False)
            mean = point["beta"]
            cov = np.linalg.inv(model.compile_d2logp(negate_output=False)({"beta": mean}) * -1)
        else:
            fit = pm.fit(30000, method=method, random_seed=1, progressbar=False)
            mean, cov = fit.mean.eval(), fit.cov.eval()
    return mean, np.linalg.cholesky(cov).T


def numpyro_model(target):
    import numpyro
    import numpyro.distributions as dist

    def model():
        x = numpyro.sample("x", dist.ImproperUniform(dist.constraints.real, (), (target.d,)))
        numpyro.factor("density", target.logp(x))

    return model


@cache
def numpyro_fit(target, guide_name):
    from numpyro import infer, optim

    start = infer.init_to_value(values={"x": jnp.zeros(target.d)})
    model = numpyro_model(target)
    guide = getattr(infer.autoguide, guide_name)(model, init_loc_fn=start)
    svi = infer.SVI(model, guide, optim.Adam(lambda i: 0.01 / (1 + i / 1000)), infer.Trace_ELBO(4))
    params = svi.run(jax.random.key(0), 8000, progress_bar=False).params
    return jax.jit(lambda key: guide.sample_posterior(key, params, sample_shape=SIZE)["x"])
