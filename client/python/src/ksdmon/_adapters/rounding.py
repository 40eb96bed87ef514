"""What rounding, to single precision or to a file's digits, has done to stored draws."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Of a step. So small a nudge keeps within every bound, and within Stan's tolerance for a sum.
SLIGHT_NUDGE = 1e-5
# This many draws show what rounding does.
PROBED_DRAWS = 100

_FEWEST_DIGITS, _MOST_DIGITS = 3, 10
_VALUES_READ = 1000
# In standard deviations. It makes a variance 2% too large.
_LARGEST_ERROR = 0.15


def steps_of(values: Array) -> Array:
    """The distance from each value to the next one that could have been stored. 0 if unrounded."""
    if values.dtype.kind != "f":
        return np.zeros(values.shape)
    values = np.abs(np.nan_to_num(values.astype(float), posinf=0, neginf=0))
    read = values[values > 0]
    read = read[:: max(1, len(read) // _VALUES_READ)]
    if not len(read):
        return np.zeros(values.shape)
    with np.errstate(all="ignore"):
        single = np.array_equal(read.astype(np.float32), read)
        steps = np.spacing(values.astype(np.float32)).astype(float) if single else 0 * values
        noise = read * (np.finfo(np.float32).eps if single else 8 * np.finfo(float).eps)

        def coarsest(units: Array | float) -> float:
            """The largest power of ten, in these units, of which all values are multiples."""
            for power in 10.0 ** -np.arange(_FEWEST_DIGITS - 1, _MOST_DIGITS):
                step = power * units
                if (np.abs(read - step * np.round(read / step)) <= noise).all():
                    return float(power)
            return 0

        def decade(values: Array) -> Array:
            return np.asarray(10 ** np.floor(np.log10(values)))

        largest = decade(read.max())
        by_digits = coarsest(decade(read)) * decade(values)
        by_decimals = coarsest(largest) * largest * (values > 0)
    return np.asarray(np.maximum(steps, np.maximum(by_digits, by_decimals)))


def nudges(variables: Iterable[Array], share: float) -> list[Array]:
    """For each variable's draws (chain, draw, ...), that share of a step, up or down at random."""
    found = []
    for salt, values in enumerate(variables, start=1):
        if (steps := steps_of(values)).any():
            steps = steps * (values != values[:1, :1]).any(axis=(0, 1))  # Not a fixed diagonal.
            # Equal elements move alike, as those of a symmetric matrix must.
            counts = np.divide(values, steps, out=np.zeros(values.shape), where=steps > 0)
            steps = np.copysign(steps, np.sin(1000 * salt * np.nan_to_num(counts, posinf=0)))
        found.append(share * steps)
    return found


def probed(draws: Array) -> Array:
    """A few draws of all chains, as one chain."""
    rows = draws.reshape(draws.shape[0] * draws.shape[1], *draws.shape[2:])
    return rows[None, :: -(-len(rows) // PROBED_DRAWS)]


def require_digits(
    moves: Array, positions: Array, scores: Array, names: Sequence[str], advice: str
) -> None:
    """`moves` are how far whole steps move some of the positions. All are (chain, draw, d)."""
    moves = np.nan_to_num(moves.astype(float), posinf=0, neginf=0)
    errors = np.sqrt(np.mean(moves**2, axis=(0, 1)) / 12)
    with np.errstate(all="ignore"):
        spreads = positions.std(axis=(0, 1), dtype=float)
        # The scores tell a coordinate's spread given the others, which may be far less.
        sizes = errors * np.fmax(1 / spreads, scores.std(axis=(0, 1), dtype=float))
    sizes[np.ptp(positions, axis=(0, 1)) == 0] = 0  # The report names a constant parameter.
    if sizes.max() > _LARGEST_ERROR:
        raise ValueError(
            f"ksdmon cannot check {names[sizes.argmax()]}: the draws are stored with too few "
            "digits to tell its unconstrained values, so the scores would be those of other "
            f"points. {advice}"
        )


def explains_returns(variables: Iterable[Array]) -> bool:
    """Whether chains, (chain, draw, ...), meet earlier points by rounding alone.

    If so, a grid ten times as coarse makes about ten times as many meet. Copies stay as many.
    """
    rows = (each.reshape(each.shape[0] * each.shape[1], -1) for each in variables if each.size)
    columns = [each for each in rows if each.dtype.kind == "f"]
    if not columns:
        return False
    values = np.hstack(columns).astype(float)
    cells = 10 * np.hstack(list(map(steps_of, columns)))
    coarse = np.where(cells > 0, cells * np.round(values / np.where(cells > 0, cells, 1)), values)
    moved = np.append(True, np.diff(values, axis=0).any(axis=1))

    def meetings(points: Array) -> int:
        counts = np.unique(points[moved], axis=0, return_counts=True)[1]
        return int(counts @ (counts - 1))

    return meetings(coarse) > 5 * meetings(values)


def told_apart(positions: Array, scores: Array) -> Array:
    """Scores whose last digits differ between a chain's visits to a point, as the sampler's did.

    Draws that agree in both position and score would count as copies of one draw.
    """
    moves = np.diff(positions, axis=1, prepend=np.nan).any(axis=2).cumsum(axis=1)
    scores = scores.astype(float)
    scores[..., 0] += 1e-14 * np.abs(scores[..., 0]).max() * moves
    return scores
