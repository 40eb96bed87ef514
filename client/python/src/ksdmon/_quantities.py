"""From named arrays, with a value for each draw, to the columns that `summary` estimates."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ksdmon._adapters.names import coordinate_names
from ksdmon._arrays import Chain, real_numbers
from ksdmon._errors import warn
from ksdmon._scored import ScoredDraws
from ksdmon._settings import RunSpec

_LARGEST = 1e50  # The core's limit.


def add_quantities(x: Any, quantities: Any, spec: RunSpec, chains: Sequence[Chain]) -> list[str]:
    """Gives each chain its "summarised", and returns their names. None: only the parameters."""
    fit = x if isinstance(x, ScoredDraws) else ScoredDraws(x, None)
    if quantities is None and not fit.variables:
        return []
    if not (quantities is None or hasattr(quantities, "items")):
        raise TypeError("quantities must be a dict of arrays by name, or a data frame")
    rows = fit.resampling.first if fit.resampling else slice(None)
    lengths = [len(chain["positions"]) for chain in chains]
    if fit.resampling:
        lengths = [len(fit.resampling.distinct)]

    names: list[str] = []
    columns: list[list[NDArray[np.float64]]] = [[] for _ in chains]
    if not fit.variables:
        names += spec.parameter_names or [f"x{j + 1}" for j in range(spec.dimension)]
        columns = [[chain["positions"]] for chain in chains]
    given = {} if quantities is None else {str(key): value for key, value in quantities.items()}
    for variable, value in {**_usable(fit.variables), **given}.items():
        parts = _by_chain(variable, value, lengths)
        shape = parts[0].shape[1:]
        names += coordinate_names(variable, shape, labels=fit.labels.get(variable, ()))
        for own, part in zip(columns, parts, strict=True):
            own.append(part.reshape(len(part), math.prod(shape))[rows])
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"the summary would have two rows called {twice}")
    for chain, own in zip(chains, columns, strict=True):
        chain["summarised"] = np.ascontiguousarray(np.hstack(own)) if own else np.empty(0)
    return names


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


def _by_chain(name: str, value: Any, lengths: Sequence[int]) -> list[NDArray[np.float64]]:
    """With one chain, its axis may be missing."""
    if isinstance(value, list | tuple) and len(value) == len(lengths) and np.ndim(value[0]) > 0:
        parts = [real_numbers(name, part) for part in value]
    else:
        array = real_numbers(name, value)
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
