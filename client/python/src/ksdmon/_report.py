"""What the monitor says about a run. Immutable values; what is undefined is None."""

import json
from dataclasses import asdict, dataclass
from typing import Literal, Self

from ksdmon import _display


@dataclass(frozen=True)
class Notice:
    """A stable code for programs and a sentence for people."""

    code: str
    message: str


@dataclass(frozen=True)
class ParameterError:
    """How far one parameter's mean or variance is from what the scores imply."""

    parameter: str
    moment: str  # "mean" (error in standard deviations) or "variance" (relative error).
    error: float  # Positive: too large.
    standard_error: float
    tolerance: float


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The stopping rule's view at its latest look. Counts of draws are per chain."""

    verdict: Literal["running", "converged", "biased", "stopped"] = "running"
    reason: str = ""  # The verdict in plain words.
    stop_cause: Literal["none", "verdict", "max_ksd", "max_draws", "request"] = "none"
    stop_message: str = ""
    decided_at: int | None = None
    last_look: int | None = None
    first_kept_draw: int | None = None  # Discard the draws before it as burn-in.
    stein_ess: float | None = None  # Must reach the target ESS.
    mixing_ess: float | None = None  # Must reach half of the target ESS.
    blockers: tuple[Notice, ...] = ()  # What stands between the run and a verdict.
    draws_needed: int | None = None  # An estimate, beyond `last_look`.
    worst_parameters: tuple[ParameterError, ...] = ()  # Worst first.
    max_r_hat: float | None = None  # The worst split R-hat.
    effective_draws: float | None = None  # The independent draws that "converged" claims.


@dataclass(frozen=True)
class ChainReport:
    draws: int
    divergent: int
    ksd: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Report(Outcome):
    """A run's outcome and its KSD. It prints as text, and as a table in a notebook."""

    run: str
    draws: int = 0  # In the sums, over all chains.
    backlog: int = 0  # Received, and not yet in the sums.
    ksd: float | None = None
    independent_ksd: float | None = None  # What as many independent draws would give.
    exact: bool = True  # False once the sums are a sketch.
    target_ess: float = 0
    chains: tuple[ChainReport, ...] = ()
    warnings: tuple[Notice, ...] = ()
    target_mixing_ess: float = 0

    def __repr__(self) -> str:
        return _display.as_text(self)

    def _repr_html_(self) -> str:
        return _display.as_html(self)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of `to_json`."""
        values = json.loads(text)
        for key, kind in (
            ("blockers", Notice),
            ("warnings", Notice),
            ("worst_parameters", ParameterError),
            ("chains", ChainReport),
        ):
            values[key] = tuple(kind(**item) for item in values[key])
        return cls(**values)


@dataclass(frozen=True)
class HistoryPoint:
    draws: int  # Over all chains.
    ksd: float
    independent_ksd: float
    stein_ess: float | None
    mixing_ess: float | None
