"""Which chain, draw and parameter each number of an argument belongs to.

What has labels is matched to x by them. What has none is laid out as x is.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ksdmon._labels import (
    CHAIN_NAMES,
    Labelled,
    is_numbering,
    is_xarray,
    labelled,
    leading_dims,
    order_of,
    says_more,
)

_MOST_CHAINS = 65_535  # The core's limit.


class Layout:
    """How x holds its chains and their draws."""

    def __init__(self, x: Any) -> None:
        self._dims: tuple[Any, ...] = ()
        self._turn: list[int] = []  # The axes of x, as (chain, draw, parameter).
        self._own_shape: tuple[int, ...] = ()
        self._draws_by_chains: tuple[int, ...] | None = None  # If x has its draws first.
        self._chain_labels = None
        if isinstance(x, list | tuple) and x and np.ndim(x[0]) == 2:
            self.has_chains = True
            _check_chains(len(x))
            self.parts = _each_chain("x", x)
        else:
            whole = labelled("x", x)
            self.has_chains = whole.values.ndim == 3
            if is_xarray(x):
                self._dims = leading_dims("x", x)
                self.has_chains = len(self._dims) == 2
                self._turn = [x.dims.index(dim) for dim in x.transpose(*self._dims, ...).dims]
                self._own_shape = x.shape
                if self.has_chains and self._turn[0] > self._turn[1]:
                    self._draws_by_chains = whole.values.shape[1::-1]
            _check_chains(len(whole.values) if self.has_chains else 1)
            self._chain_labels = whole.of_axis(0)
            self.parts = whole.rows() if self.has_chains else [whole]
        # Where further chains start within one table, if its index tells them apart.
        self.cuts = [] if self.has_chains else _chain_starts(self.parts[0].of_axis(0))

    def split(self, key: str, value: Any) -> list[Labelled]:
        """One for each of `parts`, with the draws in the same order."""
        if not self.has_chains:
            parts = [self._whole(key, value)]
        elif isinstance(value, list | tuple) or _is_ragged(value):
            self._check_count(key, len(value))
            parts = _each_chain(key, value)
        else:
            whole = self._whole(key, value).matched(0, self._chain_labels, "chains")
            self._check_count(key, len(whole.values) if whole.values.ndim else 1)
            parts = whole.rows() if whole.values.ndim else [whole]
        pairs = zip(parts, self.parts, strict=True)
        return [part.matched(0, x.of_axis(0), "draws") for part, x in pairs]

    def quantity(self, key: str, value: Any) -> Any:
        """A function of the draws as plain arrays, in the order of the chains and draws of x."""
        if not (says_more(value) or self.cuts or self._turn):
            return value
        if len(self.parts) > 1:
            return [part.values for part in self.split(key, value)]
        whole = self._whole(key, value)
        if whole.values.shape[:2] == (1, len(self.parts[0].values)):
            (whole,) = whole.rows()
        values = whole.matched(0, self.parts[0].of_axis(0), "draws").values
        return np.split(values, self.cuts) if self.cuts and values.ndim else values

    def _check_count(self, key: str, count: int) -> None:
        if count != len(self.parts):
            raise ValueError(
                f"x has {len(self.parts)} chains, but the first axis of {key} is {count}"
            )

    def _whole(self, key: str, value: Any) -> Labelled:
        whole = labelled(key, value, self._dims)
        if not self._turn or is_xarray(value):
            return whole
        shape, turn = whole.values.shape, list(range(whole.values.ndim))
        if shape == self._own_shape:
            turn = self._turn
        elif shape[:2] == self._draws_by_chains:
            turn[:2] = 1, 0
        return Labelled(key, whole.values.transpose(turn), tuple(whole.labels[k] for k in turn))


def parameter_labels(x: Labelled, axis: int = 1) -> list[str] | None:
    """The names that x gives its parameters, unless it only numbers them."""
    labels = x.of_axis(axis)
    return None if labels is None or is_numbering(labels) else list(map(str, labels))


def in_parameter_order(
    arrays: Mapping[str, Labelled], x: Labelled, names: Sequence[str] | None, axis: int = 1
) -> dict[str, NDArray[np.float64]]:
    """Axes from `axis` on are parameters. They are matched to those of x, and then all are put in
    the order of `names`, if x has the same ones."""
    own = x.of_axis(axis)
    order = order_of(own, names, "parameters", x.key, "the run")
    ordered = {}
    for key, array in arrays.items():
        for later in range(axis, array.values.ndim):
            if own is None:
                array = array.matched(later, names, "parameters", "the run")
            elif array.values.shape[later] == len(own):
                array = array.matched(later, own, "parameters", x.key).taken(later, order)
        ordered[key] = array.values
    return ordered


def _check_chains(count: int) -> None:
    if count > _MOST_CHAINS:
        raise ValueError(
            f"x has {count:,} chains, and the limit is {_MOST_CHAINS:,}. If its axes are not "
            "(chains, draws, d), transpose it"
        )


def _each_chain(key: str, chains: Any) -> list[Labelled]:
    parts = []
    for index, chain in enumerate(chains):
        try:
            parts.append(labelled(key, chain))
        except ValueError as error:
            raise ValueError(f"chain {index}: {error}") from None
    return parts


def _is_ragged(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1


def _chain_starts(index: Any) -> list[int]:
    levels = [name for name in getattr(index, "names", ()) if str(name).lower() in CHAIN_NAMES]
    if not levels:
        return []
    chains = np.asarray(index.get_level_values(levels[0]))
    starts = np.flatnonzero(chains[1:] != chains[:-1]) + 1
    if len(starts) >= max(len(set(chains)), 1):
        raise ValueError(
            f"the rows of x go back and forth between chains: sort them by {levels[0]!r} and draw"
        )
    _check_chains(len(starts) + 1)
    return list(map(int, starts))
