"""From a dict of values by name to the column `quantities`, which has a row for each draw."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ksdmon._adapters.names import coordinate_names
from ksdmon._labels import labelled

Array = NDArray[np.float64]


class QuantityPlaces:
    """Where each of a run's quantities goes in a row. An array's name stands for its elements."""

    def __init__(self, names: Sequence[str]) -> None:
        self._width = len(names)
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            if name.endswith("]"):
                self._places.setdefault(name.partition("[")[0], []).append(place)
        self._places |= {name: [place] for place, name in enumerate(names)}

    def rows(self, values: Any, leading: tuple[int, ...]) -> Array:
        """Of shape (*leading, quantities). What `values` leave out is NaN."""
        rows = np.full((*leading, self._width), np.nan)
        for key, value in values.items():
            if (places := self._places.get(str(key))) is None:
                raise ValueError(f"{key!r} is not among the run's quantity_names")
            if value is None:
                continue
            array = labelled(str(key), value).values
            shape = (*leading, len(places))
            if array.shape[: len(leading)] != leading or array.size != math.prod(shape):
                wanted = shape if len(places) > 1 else leading
                raise ValueError(f"the quantity {key} has shape {array.shape}, not {wanted}")
            rows[..., places] = array.reshape(shape)
        return rows


def checked_names(names: Iterable[str]) -> tuple[str, ...]:
    if isinstance(names, str):
        raise TypeError("quantity_names is one string, not a list of them")
    return tuple(map(str, names))


def quantity_columns(
    quantities: Any,
    lengths: Sequence[int],
    arranged: Callable[[str, Any], Any],
    labels: Mapping[str, Any],
) -> tuple[tuple[str, ...], list[Array]]:
    """The names of the arrays' elements, and each chain's rows.

    `arranged(name, value)` puts a value's chains and draws in the order of the run's.
    """
    if not hasattr(quantities, "items"):
        raise TypeError("quantities must be a dict of arrays by name, or a data frame")
    names: list[str] = []
    columns: list[list[Array]] = [[np.empty((length, 0))] for length in lengths]
    for key, value in quantities.items():
        name = str(key)
        parts = by_chain(name, arranged(name, value), lengths)
        shape = parts[0].shape[1:]
        names += coordinate_names(name, shape, labels=labels.get(name, ()))
        for own, part in zip(columns, parts, strict=True):
            own.append(part.reshape(len(part), math.prod(shape)))
    return tuple(names), [np.ascontiguousarray(np.hstack(own)) for own in columns]


def by_chain(name: str, value: Any, lengths: Sequence[int]) -> list[Array]:
    """With one chain, its axis may be missing."""
    if isinstance(value, list | tuple) and len(value) == len(lengths) and np.ndim(value[0]) > 0:
        parts = [labelled(name, part).values for part in value]
    else:
        array = labelled(name, value).values
        has_chains = array.ndim > 1 and (len(lengths) > 1 or array.shape[:2] == (1, lengths[0]))
        parts = list(array) if has_chains else [array]
    found = [len(part) if part.ndim else 0 for part in parts]
    if found != list(lengths) or len({part.shape[1:] for part in parts}) > 1:
        shapes = ", ".join(str(part.shape) for part in parts[:4]) + ", ..." * (len(parts) > 4)
        raise ValueError(
            f"{name} needs a value for each draw of each chain, as (chains, draws, ...): it has "
            f"{shapes}, and x has {len(lengths)} of {lengths[0]} draws"
        )
    return parts
