"""How often the summary's 95% intervals hold the truth, on right samplers."""

from collections.abc import Callable, Iterator

import ksdmon
import numpy as np
from speed.tables import table

from remedies.samplers import hamiltonian, random_walk
from remedies.targets import Array, Bananas, Logistic, Random, Skewed, StudentT, Target

CHAINS = 4
ESTIMATES = 2000
Sampler = Callable[[Target, int, Random], Iterator[ksdmon.ScoredDraws]]


def independent(target: Target, runs: int, random: Random) -> Iterator[ksdmon.ScoredDraws]:
    for _ in range(runs):
        x = target.draw(random, CHAINS, 1000)
        yield ksdmon.ScoredDraws(x, target.score(x))


def importance(target: Target, runs: int, random: Random) -> Iterator[ksdmon.ScoredDraws]:
    proposal = StudentT(len(target.mean), 5)
    for _ in range(runs):
        z = proposal.draw(random, 4000)
        x = target.mean + target.sd * z
        log_weights = target.log_density(x) - proposal.log_density(z)
        kept = log_weights > log_weights.max() - 100
        yield ksdmon.ScoredDraws(x[kept], target.score(x[kept]), log_weights=log_weights[kept])


def markov(walk: Callable[..., Array], draws: int, **tuning: float) -> Sampler:
    def sample(target: Target, runs: int, random: Random) -> Iterator[ksdmon.ScoredDraws]:
        for done in range(0, runs, 50):
            start = target.draw(random, CHAINS * min(50, runs - done))
            chains = walk(target, start, draws, random, **tuning)
            for x in np.split(chains, len(chains) // CHAINS):
                yield ksdmon.ScoredDraws(x, target.score(x))

    return sample


def cases() -> dict[str, tuple[Target, Sampler]]:
    hmc = markov(hamiltonian, 1000, step=0.4, leaps=4)
    long_hmc = markov(hamiltonian, 1000, step=0.6, leaps=5)
    return {
        "Skewed, d = 10, HMC": (Skewed(10), hmc),
        "Skewed, d = 50, independent": (Skewed(50), independent),
        "Skewed, d = 500, HMC": (Skewed(500), markov(hamiltonian, 1000, step=0.2, leaps=7)),
        "Skewed, d = 5, importance weights": (Skewed(5), importance),
        "Logistic, d = 10, MALA": (Logistic(10), markov(hamiltonian, 1000, step=1.8)),
        "Logistic, d = 5, random walk": (Logistic(5), markov(random_walk, 2500, step=1.8)),
        "Bananas, d = 40, HMC": (Bananas(40), markov(hamiltonian, 1000, step=0.25, leaps=8)),
        "Student t(4), d = 500, independent": (StudentT(500, 4), independent),
        "Student t(5), d = 10, HMC": (StudentT(10, 5), long_hmc),
        "Student t(3), d = 10, independent": (StudentT(10, 3), independent),
    }


def coverage(seed: int) -> None:
    def row(target: Target, sampler: Sampler) -> list[object]:
        d = len(target.mean)
        runs = sampler(target, -(-11 * ESTIMATES // (10 * d)), np.random.default_rng(seed))
        tables = [ksdmon.summary(run, threads=1).to_pandas() for run in runs]
        given = [each for each in tables if each["mean_se"].notna().all()]
        errors = {
            key: np.array([each[key] - truth for each in given])
            for key, truth in [("mean", target.mean), ("raw_mean", target.mean), ("sd", target.sd)]
        }
        held = [
            100 * np.mean(np.abs(errors[key]) <= 1.96 * np.array([t[f"{key}_se"] for t in given]))
            for key in ("mean", "sd")
        ]
        gains = np.mean(errors["raw_mean"] ** 2) / np.mean(errors["mean"] ** 2)
        return [f"{len(given) * d:,}", f"{len(tables) - len(given)} of {len(tables)}", *held, gains]

    table(
        ["Run", "Estimates", "Runs without errors", "Means, %", "SDs, %", "Gain"],
        ([name, *row(*case)] for name, case in cases().items()),
    )
