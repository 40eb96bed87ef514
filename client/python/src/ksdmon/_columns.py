"""What a draw may carry beside its position and score: the optional columns of ksdmon/draws.h."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ksdmon._settings import RunSpec

Draws = ArrayLike | Sequence[ArrayLike]


class Column(NamedTuple):
    name: str  # In the array functions and on the wire.
    keyword: str  # In `Run.push`.
    axes: int | None = 0  # Of parameters, in one draw's value. None: as the diffusion's shape says.
    dtype: np.dtype[Any] = np.dtype("<f8")

    def shape(self, spec: RunSpec) -> tuple[int, ...]:
        """Of one draw's value."""
        dimension, settings = spec.dimension, spec.settings
        if self.name == "quantities":
            return (len(spec.quantity_names),)
        if self.axes is None:
            return (dimension,) * ("scalar", "diagonal", "full").index(settings.diffusion_shape)
        return (dimension,) * self.axes


COLUMNS = (
    Column("weights", "weight"),
    Column("log_weights", "log_weight"),
    Column("divergent", "divergent", dtype=np.dtype(bool)),
    Column("diffusion", "diffusion", axes=None),
    Column("diffusion_divergence", "diffusion_divergence", axes=1),
    Column("log_density", "log_density"),
    Column("quantities", "quantities"),
)


# Type checkers and editors cannot read COLUMNS, so these three spell it out for them.


class ColumnArguments(TypedDict, total=False):
    weights: Draws | None
    log_weights: Draws | None
    divergent: Draws | None
    diffusion: Draws | None
    diffusion_divergence: Draws | None
    log_density: Draws | None
    quantities: Mapping[str, Any] | None


class PushArguments(TypedDict, total=False):
    weight: ArrayLike | None
    log_weight: ArrayLike | None
    divergent: ArrayLike | None
    diffusion: ArrayLike | None
    diffusion_divergence: ArrayLike | None
    log_density: ArrayLike | None
    quantities: Mapping[str, Any] | ArrayLike | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ColumnFields:
    weights: Any = None
    log_weights: Any = None
    divergent: Any = None
    diffusion: Any = None
    diffusion_divergence: Any = None
    log_density: Any = None
    quantities: Any = None
