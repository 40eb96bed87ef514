"""From named arrays, with a value for each draw, to the columns that `summary` estimates."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ksdmon._adapters.names import coordinate_names
from ksdmon._arrays import Chain
from ksdmon._errors import warn
from ksdmon._named_values import by_chain
from ksdmon._scored import ScoredDraws
from ksdmon._settings import RunSpec

_LARGEST = 1e50  # The core's limit.


class Quantities(NamedTuple):
    names: list[str]
    chains: list[NDArray[np.float64]]  # Each is (draws, names).


class TableOptions(NamedTuple):
    """As in ksdmon/remedies.h."""

    var_names: list[str]
    interval: float
    quantities: Quantities
    variables: Quantities
    never_left_out: list[str]


def table_options(
    x: Any,
    quantities: Any,
    var_names: str | Iterable[str] | None,
    interval: float,
    draws: tuple[RunSpec, Sequence[Chain]],
) -> TableOptions:
    if not (quantities is None or hasattr(quantities, "items")):
        raise TypeError("quantities must be a dict of arrays by name, or a data frame")
    wanted = [var_names] if isinstance(var_names, str) else var_names
    chosen = [] if wanted is None else list(map(str, wanted))
    if wanted is not None and not chosen:
        raise ValueError("var_names is empty: name a variable, or pass None for all")
    spec, chains = draws
    fit = x if isinstance(x, ScoredDraws) else ScoredDraws(x, None)
    given = {} if quantities is None else {str(key): value for key, value in quantities.items()}
    own = _columns(given, fit, chains)
    others = {key: value for key, value in fit.variables.items() if key not in given}
    variables = _columns(_usable(others), fit, chains)

    parameters = spec.parameter_names or [f"x{j + 1}" for j in range(spec.dimension)]
    seen = set(variables.names if fit.variables else parameters)
    for name in own.names:
        if name in seen:
            raise ValueError(f"the summary would have two rows called {name}")
        seen.add(name)
    events = {key: value for key, value in given.items() if _is_boolean(value)}
    return TableOptions(chosen, interval, own, variables, _columns(events, fit, chains).names)


def _columns(arrays: Mapping[str, Any], fit: ScoredDraws, chains: Sequence[Chain]) -> Quantities:
    rows = fit.resampling.first if fit.resampling else slice(None)
    lengths = [len(chain["positions"]) for chain in chains]
    if fit.resampling:
        lengths = [len(fit.resampling.distinct)]
    names: list[str] = []
    columns: list[list[NDArray[np.float64]]] = [[] for _ in chains]
    for variable, value in arrays.items():
        parts = by_chain(variable, value, lengths)
        shape = parts[0].shape[1:]
        names += coordinate_names(variable, shape, labels=fit.labels.get(variable, ()))
        for own, part in zip(columns, parts, strict=True):
            own.append(part.reshape(len(part), math.prod(shape))[rows])
    return Quantities(names, [np.ascontiguousarray(np.hstack(own)) for own in columns if own])


def _is_boolean(value: Any) -> bool:
    return bool(np.asarray(value[0] if isinstance(value, list | tuple) else value).dtype == bool)


def _usable(variables: Mapping[str, Any]) -> dict[str, Any]:
    """One overflow among a model's generated quantities must not cost the whole table."""
    usable = {
        variable: value
        for variable, value in variables.items()
        if np.asarray(value).dtype.kind in "biuf"
        and np.all(np.abs(np.asarray(value, dtype=np.float64)) <= _LARGEST)
    }
    if left_out := [variable for variable in variables if variable not in usable]:
        warn(f"the summary leaves out what is not always a finite number: {', '.join(left_out)}")
    return usable
