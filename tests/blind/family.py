"""What a blind round declares about each of its samplers."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    """A sampler and a target, with the truth about them.

    `make(rng)` gives the arguments of `ksdmon.evaluate`: `x` and `scores` as (chains, draws, d),
    perhaps `log_weights` or `divergent`, and `settings` as a dict.
    """

    name: str
    make: Callable
    right: bool
    truth: str  # What is wrong and by how much, or what makes right draws hard.
    cause: str = ""  # A regular expression that a true reason for `biased` matches.
    most_seeds: int = 1000  # Few, for a slow fit.
