"""Angles as unconstrained coordinates.

A sampler lets an angle run on over whole turns, so its density repeats for ever and has no
integral. Here the circle is cut where the draws are scarcest, and a logit stretches it to a line.
"""

import math
from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

_TURN = 2 * math.pi
# Any cut gives a true target. Few draws choose it, so that it is no gap among the others.
_PILOT_DRAWS = 128
_NEAREST_TO_CUT = 1e-15  # In turns.


class Batch(NamedTuple):
    """Consecutive draws of one chain."""

    chain: int
    positions: ArrayLike
    scores: ArrayLike
    log_density: ArrayLike | None
    divergent: ArrayLike | None
    quantities: ArrayLike | None


def columns_of(shapes: Mapping[str, Sequence[int]], chosen: Container[str]) -> list[int]:
    """Where the `chosen` variables are, in the vector of all."""
    sizes = list(map(math.prod, shapes.values()))
    return np.flatnonzero(np.repeat([name in chosen for name in shapes], sizes)).tolist()


class CutCircles:
    """For the angles in these `columns` of the positions, whose last axis is the coordinates."""

    def __init__(self, columns: Sequence[int], positions: Array) -> None:
        self._columns = list(columns)
        angles = positions[..., self._columns].reshape(-1, len(columns)).astype(float)
        pilot = np.sort(angles[:: max(1, len(angles) // _PILOT_DRAWS)] % _TURN, axis=0)
        gaps = np.diff(pilot, axis=0, append=pilot[:1] + _TURN)
        self._cuts = (pilot + gaps / 2)[gaps.argmax(axis=0), range(len(columns))]

    def stretch(
        self, positions: ArrayLike, scores: ArrayLike, log_density: ArrayLike
    ) -> tuple[Array, Array, Array]:
        """The density keeps its integral over one turn."""
        positions, scores = np.array(positions, float), np.array(scores, float)
        share = ((positions[..., self._columns] - self._cuts) / _TURN) % 1
        share = share.clip(_NEAREST_TO_CUT, 1 - _NEAREST_TO_CUT)
        slope = _TURN * share * (1 - share)
        positions[..., self._columns] = np.log(share) - np.log1p(-share)
        scores[..., self._columns] = slope * scores[..., self._columns] + 1 - 2 * share
        return positions, scores, np.log(slope).sum(axis=-1) + log_density


class LiveAngles:
    """Holds a run's first draws back until they have chosen the cuts, which all chains share."""

    def __init__(self, columns: Sequence[int]) -> None:
        self._columns = columns
        self._held: list[Batch] = []
        self._held_draws = 0
        self._circles: CutCircles | None = None

    def add(self, batch: Batch) -> list[Batch]:
        """Returns what is ready to be sent."""
        if not self._columns:
            return [batch]
        if count := np.shape(batch.positions)[0]:
            self._held.append(batch)
            self._held_draws += count
        return self.release() if self._held_draws >= _PILOT_DRAWS else []

    def release(self) -> list[Batch]:
        held, self._held = self._held, []
        if held and self._circles is None:
            pilot = np.concatenate([np.asarray(batch.positions) for batch in held])
            self._circles = CutCircles(self._columns, pilot)
        return [self._stretched(batch) for batch in held]

    def _stretched(self, batch: Batch) -> Batch:
        assert self._circles is not None and batch.log_density is not None
        stretched = self._circles.stretch(batch.positions, batch.scores, batch.log_density)
        return Batch(batch.chain, *stretched, batch.divergent, batch.quantities)
