"""Arrays that say more than their numbers: data frames, xarray's arrays and masked arrays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

CHAIN_NAMES = ("chain", "chains", "walker")
_DRAW_NAMES = ("draw", "draws", "sample", "samples", "__sample__", "iteration", "step")
_PLAIN = frozenset({np.ndarray, np.float64, np.float32, np.bool_, float, int, bool, type(None)})


@dataclass(frozen=True)
class Labelled:
    key: str  # The argument's name.
    values: NDArray[np.float64]
    labels: tuple[Any, ...]  # For each axis a list, a pandas index or None.

    def of_axis(self, axis: int) -> Any:
        return self.labels[axis] if axis < len(self.labels) else None

    def rows(self) -> list[Self]:
        return [type(self)(self.key, row, self.labels[1:]) for row in self.values]

    def taken(self, axis: int, order: Sequence[int] | None) -> Self:
        if order is None:
            return self
        labels = list(self.labels)
        if labels[axis] is not None:
            labels[axis] = [labels[axis][place] for place in order]
        return type(self)(self.key, self.values.take(order, axis), tuple(labels))

    def matched(self, axis: int, wanted: Any, what: str, owner: str = "x") -> Self:
        """With this axis in the order of the labels `wanted`, which are those of `owner`."""
        return self.taken(axis, order_of(self.of_axis(axis), wanted, what, self.key, owner))


def says_more(value: Any) -> bool:
    """Whether `np.asarray` would lose labels or a mask."""
    if type(value) in _PLAIN:
        return False
    if isinstance(value, list | tuple):
        return not _PLAIN.issuperset(map(type, value)) and any(map(says_more, value))
    return isinstance(value, np.ma.MaskedArray) or _labels_of(value) is not None


def is_xarray(value: Any) -> bool:
    return hasattr(value, "dims") and hasattr(value, "indexes")


def leading_dims(key: str, array: Any, like: Sequence[Any] = ()) -> tuple[Any, ...]:
    """An xarray's dimensions of chains, if it has one, and of draws. `like` are those of x."""
    dims = tuple(array.dims)
    if like and set(like) <= set(dims):
        return tuple(like)
    chain = [dim for dim in dims if str(dim).lower() in CHAIN_NAMES]
    draw = [dim for dim in dims if str(dim).lower() in _DRAW_NAMES]
    draw = [dim for dim in draw if str(dim).lower() == "draw"] or draw
    if chain and len(dims) > 1:
        return chain[0], (draw or [dim for dim in dims if dim != chain[0]])[0]
    if key == "x" and len(dims) == 3:
        if draw and draw[0] != dims[1]:
            raise ValueError(f"x has the dimensions {dims}: name that of its chains 'chain'")
        return dims[:2]
    return tuple(draw[:1]) or (dims[:1] if key == "x" else ())


def labelled(key: str, value: Any, like: Sequence[Any] = ()) -> Labelled:
    """Missing values become NaN, and an xarray's chains and draws become its first axes."""
    if isinstance(value, list | tuple) and says_more(value):
        return _stacked(key, [labelled(key, item) for item in value])
    if is_xarray(value):
        if hasattr(value, "data_vars"):
            raise ValueError(
                f"{key} is a Dataset, not an array: pass one of its variables, or "
                f"{key}.to_stacked_array('parameter', ['chain', 'draw'])"
            )
        value = value.transpose(*leading_dims(key, value, like), ...)
    try:
        array = np.asarray(value)
        if array.dtype.kind in "cmMSU":
            raise TypeError(f"its type is {array.dtype}")
        if isinstance(value, np.ma.MaskedArray):
            array = np.ma.filled(value.astype(np.float64, copy=False), np.nan)
        elif array.dtype == object and hasattr(value, "isna"):
            array = np.where(value.isna(), np.nan, array)
        array = np.asarray(array, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{key} is not an array of real numbers: {error}") from None
    return Labelled(key, array, _labels_of(value) or (None,) * array.ndim)


def order_of(own: Any, wanted: Any, what: str, key: str, owner: str) -> list[int] | None:
    """Where each wanted label is among `own`. None where they are matched by place."""
    if own is None or wanted is None or len(own) != len(wanted):
        return None
    if hasattr(own, "equals") and own.equals(wanted):
        return None
    own, wanted = list(own), list(wanted)
    if what == "parameters":
        own, wanted = list(map(str, own)), list(map(str, wanted))
        own = _without_affix(own, wanted)
    if own == wanted:
        return None
    places = {label: place for place, label in enumerate(own)}
    if len(places) == len(own) and places.keys() == set(wanted):
        if is_numbering(own):  # As pandas labels whatever it is given without labels.
            raise ValueError(
                f"the {what} of {key} are numbered in order, and those of {owner} in another, so "
                "they could be matched by number or by place: sort both, or pass plain arrays"
            )
        return [places[label] for label in wanted]
    if is_numbering(own) or is_numbering(wanted):
        return None
    # Labels that have nothing in common are of another kind, and go by place.
    known = set(wanted)
    agree_in_part = what == "parameters" and key != "x" and not known.isdisjoint(own)
    for ours, theirs in zip(own, wanted, strict=True):
        if ours != theirs and (agree_in_part or ours in known or theirs in places):
            raise ValueError(
                f"the {what} of {key} are not those of {owner}: {ours!r} is in the place of "
                f"{theirs!r}. To match them by place, pass a plain array"
            )
    return None


def is_numbering(labels: Any) -> bool:
    return all(str(label) == str(place) for place, label in enumerate(labels))


def _labels_of(value: Any) -> tuple[Any, ...] | None:
    if is_xarray(value):
        return tuple(value.indexes.get(dim) for dim in value.dims)
    if hasattr(value, "iloc"):
        return tuple(value.axes)
    return (None, list(value.columns)) if hasattr(value, "columns") else None


def _stacked(key: str, items: list[Labelled]) -> Labelled:
    first = items[0]
    for index, item in enumerate(items):
        if item.values.shape != first.values.shape:
            raise ValueError(
                f"{key} is not an array of real numbers: its item {index} has shape "
                f"{item.values.shape}, and the first {first.values.shape}"
            )
        for axis, labels in enumerate(first.labels):
            items[index] = items[index].matched(axis, labels, "labels", "its first item")
    return Labelled(key, np.stack([item.values for item in items]), (None, *first.labels))


def _without_affix(own: list[str], wanted: list[str]) -> list[str]:
    """Scores are often called score_NAME, NAME_grad or grad(NAME), perhaps in another case."""
    if set(wanted) == set(own) or is_numbering(wanted):
        return own
    for spell in (str, str.casefold):
        names = {spell(name): name for name in wanted}
        labels = [spell(label) for label in own]
        for name in names:
            for found in (
                re.finditer(f"(?={re.escape(name)})", labels[0]) if name in labels[0] else ()
            ):
                prefix, suffix = labels[0][: found.start()], labels[0][found.start() + len(name) :]
                bare = [label.removeprefix(prefix).removesuffix(suffix) for label in labels]
                if set(bare) == names.keys() and len(names) == len(wanted):
                    return [names[label] for label in bare]
    return own
