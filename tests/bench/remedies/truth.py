"""The errors before and after each remedy, on a posterior whose moments are known."""

from collections.abc import Callable

import ksdmon
import numpy as np
from speed.tables import table

from remedies.samplers import hamiltonian, mean_field, unadjusted
from remedies.targets import Array, Random, Regression

SEEDS = 5
KEEP = 200


def faulty_samplers(target: Regression) -> dict[str, Callable[[Random], ksdmon.ScoredDraws]]:
    """Each gives 4,000 draws."""
    centre, scale = mean_field(target, np.random.default_rng(0))
    d = len(centre)

    def scored(x: Array) -> ksdmon.ScoredDraws:
        return ksdmon.ScoredDraws(x, target.score(x))

    def langevin(random: Random) -> ksdmon.ScoredDraws:
        return scored(unadjusted(target.score, target.draw(random, 4), 1000, random, 0.04)[0])

    def sgld(random: Random) -> ksdmon.ScoredDraws:
        start = target.draw(random, 4)
        x, s = unadjusted(lambda x: target.minibatch_score(x, random), start, 1000, random, 0.015)
        return ksdmon.ScoredDraws(x, s, settings=ksdmon.Settings(noisy_scores=True))

    def burn_in(random: Random) -> ksdmon.ScoredDraws:
        return scored(hamiltonian(target, 8 + target.draw(random, 4), 1000, random, 0.12, 2))

    return {
        "Laplace fit": lambda random: scored(target.draw(random, 1, 4000)),
        "Mean-field fit": lambda random: scored(centre + scale * random.normal(size=(1, 4000, d))),
        "Unadjusted Langevin": langevin,
        "SGLD": sgld,
        "SGLD, exact scores": lambda random: scored(sgld(random).x),
        "HMC with its burn-in": burn_in,
    }


def worst_errors(target: Regression, run: ksdmon.ScoredDraws) -> list[tuple[float, float]]:
    """Of a mean in standard deviations and of a variance in percent: plain, and by each remedy."""

    def errors(mean: Array, variance: Array) -> tuple[float, float]:
        off = np.abs(mean - target.mean) / target.sd
        return off.max(), 100 * np.abs(variance / target.sd**2 - 1).max()

    def of_draws(x: Array, weights: Array | None = None) -> tuple[float, float]:
        mean = np.average(x, axis=0, weights=weights)
        return errors(mean, np.average((x - mean) ** 2, axis=0, weights=weights))

    x = run.x.reshape(-1, len(target.mean))
    rows = ksdmon.summary(run, threads=1).to_pandas()
    return [
        of_draws(x),
        errors(rows["mean"].to_numpy(), rows["sd"].to_numpy() ** 2),
        of_draws(x[ksdmon.thin(run, keep=KEEP, threads=1).indices]),
        of_draws(x, ksdmon.reweight(run, threads=1).weights.ravel()),
    ]


def truth(seed: int) -> None:
    target = Regression()

    def row(sampler: Callable[[Random], ksdmon.ScoredDraws]) -> list[str]:
        runs = [sampler(np.random.default_rng([seed, k])) for k in range(SEEDS)]
        medians = np.median([worst_errors(target, run) for run in runs], axis=0)
        return [f"{mean:.3f}, {variance:.1f}%" for mean, variance in medians]

    table(
        ["Draws", "Plain", "`summary`", f"`thin` to {KEEP}", "`reweight`"],
        ([name, *row(sampler)] for name, sampler in faulty_samplers(target).items()),
    )
