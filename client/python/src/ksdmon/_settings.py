"""What a run declares when it is created."""

import re
from dataclasses import dataclass, field, fields
from typing import Literal, get_args, get_origin


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The kernel and the stopping rule. The fields match the command line's flags.

    Spellings are checked here; the core checks that the numbers make sense.
    """

    base: Literal["imq", "gaussian", "matern"] = "imq"
    imq_beta: float = -0.5
    matern_nu: float = 1.5
    lengthscale: float | None = None  # None: sqrt(dimension).
    moments: float = 2  # Order of the moments controlled; 0 is the plain kernel.
    tau: float | None = None  # None: sqrt(dimension).
    diffusion: Literal["langevin", "student-t", "supplied"] = "langevin"
    diffusion_nu: float = 6
    diffusion_shape: Literal["scalar", "diagonal", "full"] = "full"  # Of a supplied diffusion.
    scale: Literal["auto", "none"] = "auto"

    target_ess: float = 400
    max_ksd: float | None = None  # Stop once the KSD is at most this.
    min_draws: int = 0  # Per chain: no verdict and no max_ksd stop before.
    max_draws: int | None = None  # Per chain: stop once every chain has this many.
    stop_on: Literal["either", "converged", "biased", "neither"] = "either"
    advisory: bool = False  # Decide, but leave stopping to a person.
    max_divergent_share: float = 0.005  # Of all draws; above it, no convergence.
    ensemble: bool = False  # The chains are walkers that interact.
    noisy_scores: bool = False  # Scores are unbiased estimates, as from minibatches.
    unordered: bool = False  # The draws are not a Markov chain's, and their order means nothing.

    exact_draws: int = 100_000  # Past this many draws in all, a sketch. 0 keeps the sums exact.
    precision: Literal["double", "single"] = "double"  # Of the arithmetic of each pair of draws.

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if get_origin(setting.type) is Literal and value not in get_args(setting.type):
                choices = ", ".join(map(repr, get_args(setting.type)))
                raise ValueError(f"{setting.name} is {value!r}; it must be one of {choices}")


@dataclass(frozen=True)
class RunSpec:
    name: str
    dimension: int
    chains: int = 1
    parameter_names: tuple[str, ...] = ()
    settings: Settings = field(default_factory=Settings)


def in_python_terms(message: str) -> str:
    """Spells the settings that a message names, such as `diffusion = student-t`, as arguments."""
    return _MENTION.sub(_as_argument, message)


_KINDS = {setting.name: setting.type for setting in fields(Settings)} | {"whole": bool}
_MENTION = re.compile(rf"`({'|'.join(_KINDS)})(?: = ([^`]+))?`")


def _as_argument(mention: re.Match[str]) -> str:
    name, value = mention.groups()
    if _KINDS[name] is bool:
        return f"{name}={value != 'false'}"
    if value is None:
        return name
    return f'{name}="{value}"' if get_origin(_KINDS[name]) is Literal else f"{name}={value}"
