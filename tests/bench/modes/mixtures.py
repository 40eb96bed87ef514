"""Mixtures whose masses and normalising constant are known."""

import numpy as np
from scipy import special, stats


class Gaussian:
    def draw(self, rng, n, d):
        return rng.normal(size=(n, d))

    def log_density(self, z):
        return stats.norm.logpdf(z).sum(-1)

    def score(self, z):
        return -z


class Skewed:
    """Each coordinate is the log of a gamma variable, with mean 0 and variance 1."""

    shape = 3.0
    mean, sd = special.digamma(shape), special.polygamma(1, shape) ** 0.5

    def draw(self, rng, n, d):
        return (np.log(rng.gamma(self.shape, size=(n, d))) - self.mean) / self.sd

    def log_density(self, z):
        y = np.minimum(self.mean + self.sd * z, 200)
        return (self.shape * y - np.exp(y) - special.gammaln(self.shape) + np.log(self.sd)).sum(-1)

    def score(self, z):
        return self.sd * (self.shape - np.exp(np.minimum(self.mean + self.sd * z, 200)))


class Student:
    """Multivariate, with 5 degrees of freedom and variance 1."""

    def draw(self, rng, n, d):
        return rng.normal(size=(n, d)) * np.sqrt(3 / rng.chisquare(5, (n, 1)))

    def log_density(self, z):
        d = z.shape[-1]
        constant = special.gammaln((5 + d) / 2) - special.gammaln(2.5) - d / 2 * np.log(3 * np.pi)
        return constant - (5 + d) / 2 * np.log1p((z * z).sum(-1) / 3)

    def score(self, z):
        return -(5 + z.shape[-1]) * z / (3 + (z * z).sum(-1, keepdims=True))


class Banana:
    """The second coordinate follows the square of the first."""

    def __init__(self, bend):
        self.bend = bend

    def straight(self, z):
        y = z.copy()
        y[:, 1] -= self.bend * (z[:, 0] ** 2 - 1)
        return y

    def draw(self, rng, n, d):
        z = rng.normal(size=(n, d))
        z[:, 1] += self.bend * (z[:, 0] ** 2 - 1)
        return z

    def log_density(self, z):
        return stats.norm.logpdf(self.straight(z)).sum(-1)

    def score(self, z):
        s = -self.straight(z)
        s[:, 0] -= 2 * self.bend * z[:, 0] * s[:, 1]
        return s


class Funnel:
    """The log variance of the other coordinates is `slope` times the first."""

    def __init__(self, slope):
        self.slope = slope

    def draw(self, rng, n, d):
        z = rng.normal(size=(n, d))
        z[:, 1:] *= np.exp(self.slope * z[:, :1] / 2)
        return z

    def log_density(self, z):
        spread = np.exp(self.slope * z[:, :1] / 2)
        return stats.norm.logpdf(z[:, 0]) + stats.norm.logpdf(z[:, 1:], 0, spread).sum(-1)

    def score(self, z):
        rest = -z[:, 1:] * np.exp(-self.slope * z[:, :1])
        first = -z[:, 0] - self.slope / 2 * (1 + rest * z[:, 1:]).sum(-1)
        return np.c_[first, rest]


class Mixture:
    """Copies of one shape, whose nearest centres are `gap` apart, under a linear map."""

    def __init__(self, rng, shape, d, masses, gap=0.0, widths=None, correlated=False):
        self.shape, self.d, self.masses = shape, d, np.asarray(masses, float)
        count = len(masses)
        self.widths = np.ones(count) if widths is None else np.asarray(widths, float)
        centres = np.arange(count)[:, None] * 1.0 if d == 1 else rng.normal(size=(count, d))
        distances = np.linalg.norm(centres[:, None] - centres, axis=-1) + 1e9 * np.eye(count)
        self.centres = centres * gap / distances.min()
        lags = np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
        root = np.linalg.cholesky((0.7 if correlated else 0.0) ** lags)
        self.map = np.exp(rng.normal(size=(d, 1))) * root

    def run(self, rng, shares=None, size=(4, 1000), labels=None):
        """Independent draws in these shares, as the arguments of `ksdmon.evaluate`."""
        n = size[0] * size[1]
        if labels is None:
            labels = rng.choice(len(self.masses), n, p=self.masses if shares is None else shares)
        y = self.centres[labels] + self.widths[labels, None] * self.shape.draw(rng, n, self.d)
        parts = [
            (y - centre) / width for centre, width in zip(self.centres, self.widths, strict=True)
        ]
        logs = np.stack([self.shape.log_density(z) for z in parts], 1)
        logs += np.log(self.masses) - self.d * np.log(self.widths)
        belongs = special.softmax(logs, 1) / self.widths
        scores = sum(belongs[:, [k]] * self.shape.score(z) for k, z in enumerate(parts))
        log_density = special.logsumexp(logs, 1) - np.linalg.slogdet(self.map)[1]
        self.shares = np.bincount(labels, minlength=len(self.masses)) / n
        return {
            "x": (y @ self.map.T).reshape(*size, -1),
            "scores": (scores @ np.linalg.inv(self.map)).reshape(*size, -1),
            "log_density": log_density.reshape(size),
        }
