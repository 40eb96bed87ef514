"""Draws together with all that is known of each."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ksdmon._columns import ColumnFields
from ksdmon._settings import Settings


class FittedWeights(np.ndarray[Any, np.dtype[np.float64]]):
    """The weights that `reweight` finds. Draws that are given them get no verdict."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = array.view(np.ndarray)
        return plain[()] if plain.ndim == 0 else plain


@dataclass(frozen=True)
class Resampling:
    """How a fit's draws became distinct ones, with their repeats as weights."""

    first: NDArray[np.intp]  # For each distinct draw, its first row in the fit.
    distinct: NDArray[np.intp]  # For each row of the fit, its distinct draw.


@dataclass(frozen=True, eq=False, repr=False)
class ScoredDraws(ColumnFields):
    """Stands for `x` and `scores` in `evaluate`, `parameters`, `summary` and the other functions.

    An adapter's `scored` makes one from a fit and its model. The fields are the arguments of
    `evaluate` and `summary`, and a function's own argument overrides its field.
    """

    x: Any
    scores: Any
    _: KW_ONLY
    names: Sequence[str] | None = None
    settings: Settings | None = None
    name: str = ""
    # A fit's own variables, each (chain, draw, ...). `summary` gives these instead of x.
    variables: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[str, Any] = field(default_factory=dict)  # Of each variable's further axes.
    resampling: Resampling | None = None

    def __repr__(self) -> str:
        shape = getattr(self.x, "shape", None)
        return f"<ScoredDraws of shape {shape}>" if shape else "<ScoredDraws>"
