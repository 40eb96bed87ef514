"""Whether the log density that a sampler recorded is that of the model which it is checked by."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ksdmon._adapters.rounding import steps_of
from ksdmon._report import Notice, Report
from ksdmon._scored import ScoredDraws

Array = NDArray[Any]

_NOTICE = Notice(
    "another_density",
    "the log density that the sampler recorded is not this model's, so the model's scores say "
    "nothing about the sampler. Pass the model and the data of the fit, and its draws unchanged. "
    "If the fit is of this posterior in other coordinates, leave its recorded log density out",
)
# Of the spread of the recorded log density.
_LARGEST_SHARE = 0.25
# Of a mean, in standard deviations, and as much of a variance: a third of what a verdict allows.
_LARGEST_SHIFT = 0.05
_STANDARD_ERRORS = 6


class AnotherDensityError(ValueError):
    def __init__(self, draws: ScoredDraws) -> None:
        super().__init__(_NOTICE.message)
        self.draws = draws


def differs(recorded: Array, computed: Array, positions: Array) -> bool:
    """By more than a constant, a sign and rounding. `recorded` is NaN where it is unknown."""
    # A repeated draw repeats its rounding.
    moved = np.diff(positions, axis=1, prepend=np.nan).any(axis=2)
    if not (known := moved & np.isfinite(recorded)).any():
        return False
    recorded, computed = recorded[known].astype(float), computed[known].astype(float)
    difference = min(recorded - computed, recorded + computed, key=np.std)
    difference -= difference.mean()
    step = max(steps_of(recorded).max(), steps_of(computed).max())
    rounding = max(step, 1e-5 * np.abs(recorded).max())
    if difference.std() > _LARGEST_SHARE * recorded.std() + rounding:
        return True
    if difference.std() <= _LARGEST_SHIFT + step:
        return False
    # Among many parameters a change to one is a small share. Unlike rounding, it follows that one.
    first = _standardised(positions[known].astype(float))
    for moment in (first, _standardised(first**2)):
        shifts = difference[:, None] * moment
        noise = _STANDARD_ERRORS * shifts.std(axis=0) / np.sqrt(len(shifts))
        if (np.abs(shifts.mean(axis=0)) > np.maximum(noise, _LARGEST_SHIFT + step)).any():
            return True
    return False


def _standardised(columns: Array) -> Array:
    spreads = columns.std(axis=0)
    return np.asarray((columns - columns.mean(axis=0)) / np.where(spreads > 0, spreads, 1))


def without_verdict(report: Report) -> Report:
    """Keeps only what owes nothing to the scores."""
    return Report(
        run=report.run,
        reason=_NOTICE.message,
        blockers=(_NOTICE,),
        warnings=tuple(each for each in report.warnings if each.code == "divergences"),
        draws=report.draws,
        chains=tuple(dataclasses.replace(chain, ksd=None) for chain in report.chains),
        last_look=report.last_look,
        max_r_hat=report.max_r_hat,
        target_ess=report.target_ess,
        target_mixing_ess=report.target_mixing_ess,
        finished=True,
    )
