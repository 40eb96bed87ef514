"""Prints the table of docs/precision.md: the true error and the draws at a stop by precision."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import ksdmon
import numpy as np
from remedies.samplers import hamiltonian, random_walk
from remedies.targets import Bananas, Regression, Skewed, StudentT
from scipy import special, stats
from speed.tables import table

CHAINS = 4
WARMUP = 200
QUIET = {"threads": 1, "progress": False}


class Schools:
    """The eight schools, non-centred: mu, log(tau) and the offsets."""

    effects = np.array([28, 8, -3, 7, -1, 1, 18, 12])
    errors = np.array([15, 10, 16, 11, 9, 11, 10, 18])
    scales = np.array([3, 1, *np.ones(8)])  # The sampler's metric.

    def variables(self, x):
        x = x * self.scales
        return x[..., :1], np.exp(x[..., 1:2]), x[..., 2:]

    def theta(self, x):
        mu, tau, offset = self.variables(x)
        return mu + tau * offset

    def log_density(self, x):
        mu, tau, offset = self.variables(x)
        squares = offset**2 + ((self.effects - self.theta(x)) / self.errors) ** 2
        return (np.log(tau) - (mu**2 + tau**2) / 50)[..., 0] - squares.sum(axis=-1) / 2

    def score(self, x):
        mu, tau, offset = self.variables(x)
        pull = (self.effects - self.theta(x)) / self.errors**2
        of_mu = pull.sum(axis=-1, keepdims=True) - mu / 25
        of_tau = 1 - tau**2 / 25 + tau * (pull * offset).sum(axis=-1, keepdims=True)
        return np.concatenate([of_mu, of_tau, tau * pull - offset], axis=-1) * self.scales

    def draw(self, random, *shape):
        return random.normal(size=(*shape, 10)) / 2

    def truths(self):
        """The means of tau and of the first school's effect, by quadrature."""
        mu, tau = np.meshgrid(np.linspace(-30, 40, 701), np.arange(0.02, 40, 0.04))
        spread = tau[..., None] ** 2 + self.errors**2
        fit = stats.norm.logpdf(self.effects, mu[..., None], np.sqrt(spread)).sum(axis=-1)
        masses = special.softmax(fit - (mu**2 + tau**2) / 50)
        first = mu + (self.effects[0] - mu) * tau**2 / spread[..., 0]
        return np.sum(masses * tau), np.sum(masses * first)


@dataclass
class Case:
    title: str
    target: object
    sample: Callable
    quantity: Callable
    statistic: str
    mcse: float
    truth: float
    draws: int


def hmc(step, leaps):
    return lambda *arguments: hamiltonian(*arguments, step, leaps)


def cases():
    schools, regression, skewed = Schools(), Regression(), Skewed(5)
    tau, first_school = schools.truths()
    gamma = stats.gamma(skewed.shapes[0])

    def rate(x):
        return np.exp((x @ skewed.unmixing)[..., 0])

    def walk(*arguments):
        return random_walk(*arguments, 1.0)

    def contrast(x):
        return x[..., 0] - x[..., 1]

    # fmt: off
    return [
        Case("Eight schools, HMC: tau", schools, hmc(0.35, 5),
             lambda x: schools.variables(x)[1][..., 0], "", 0.025, tau, 2000),
        Case("Eight schools, HMC: the first school", schools, hmc(0.35, 5),
             lambda x: schools.theta(x)[..., 0], "", 0.025, first_school, 2000),
        Case("Logistic regression, HMC: a contrast", regression, hmc(0.14, 6),
             contrast, "", 0.001, contrast(regression.mean), 2500),
        Case("Skewed, HMC: a rate's 97.5% quantile", skewed, hmc(0.4, 4),
             rate, ":q97.5", 0.15, gamma.ppf(0.975), 3000),
        Case("Skewed, HMC: a 5% probability", skewed, hmc(0.4, 4),
             lambda x: rate(x) > gamma.ppf(0.95), "", 0.002, 0.05, 3000),
        Case("Banana, HMC: a standard deviation", Bananas(4), hmc(0.3, 5),
             lambda x: x[..., 2], ":sd", 0.015, Bananas(4).sd[2], 6000),
        Case("Student's t₇, random walk: a median", StudentT(3, 7), walk,
             contrast, ":q50", 0.04, 0, 12000),
    ]
    # fmt: on


def row(case, runs, random):
    start = case.target.draw(random, runs * CHAINS)
    with np.errstate(all="ignore"):
        chains = case.sample(case.target, start, WARMUP + case.draws, random)[:, WARMUP:]
    # The size of the sums has no say in the estimates.
    settings = ksdmon.Settings(target_mcse={f"q{case.statistic}": case.mcse}, exact_draws=4000)
    errors, needed, plain = [], [], []
    for x in np.split(chains, runs):
        scores, values = case.target.score(x), case.quantity(x)
        report = ksdmon.evaluate(x, scores, quantities={"q": values}, settings=settings, **QUIET)
        if report.verdict == "converged":
            errors.append(report.precisions[0].estimate - case.truth)
            needed.append(report.decided_at)
        if case.statistic.startswith(":q"):
            plain.append(np.quantile(values, float(case.statistic[2:]) / 100))
        else:
            plain.append(np.std(values) if case.statistic else np.mean(values))
    plain_draws = case.draws * np.mean((np.array(plain) - case.truth) ** 2) / case.mcse**2
    ratio = np.sqrt(np.mean(np.square(errors))) / case.mcse
    stops = f"{len(errors)} of {runs}"
    return [
        case.title,
        case.mcse,
        stops,
        f"{ratio:.2f}",
        f"{np.median(needed):,.0f}",
        f"{plain_draws:,.0f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    generator = np.random.default_rng(options.seed)
    table(
        ["Estimate", "Target", "Stopped", "True error / target", "Draws", "Draws if plain"],
        (row(case, options.runs, generator) for case in cases()),
    )
