"""Names for the unconstrained vector of a model that nutpie compiled. Empty where unknown."""

import contextlib
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import nutpie

from ksdmon._adapters.angles import columns_of
from ksdmon._adapters.finished import Array
from ksdmon._adapters.names import coordinate_names, is_pymc_angle, pymc_transform
from ksdmon._adapters.stan_names import NAMING_DRAWS, stan_names


def names_of(compiled_model: Any) -> list[str]:
    with contextlib.suppress(Exception):  # A run goes on without names; real faults show later.
        if type(compiled_model).__name__ == "CompiledStanModel":
            return _of_stan(compiled_model)
        return _of_pymc(compiled_model)
    return []


def angles_of(compiled_model: Any) -> list[int]:
    with contextlib.suppress(Exception):  # As for the names: only PyMC's models tell of any.
        shapes = _pymc_shapes(compiled_model)
        columns = columns_of(shapes, list(filter(is_pymc_angle, shapes)))
        return [column for column in columns if column < compiled_model.n_dim]
    return []


def variables_of(compiled_model: Any) -> dict[str, list[str]]:
    """The names of the elements of each variable that its draws have."""
    with contextlib.suppress(Exception):  # As for the names.
        is_stan = type(compiled_model).__name__ == "CompiledStanModel"
        shapes = compiled_model.shapes if is_stan else _pymc_shapes(compiled_model)
        dims, coords = compiled_model.dims or {}, compiled_model.coords or {}
        return {
            variable: coordinate_names(
                variable,
                shape,
                labels=list(map(coords.get, dims.get(variable, ()))),
                first=int(is_stan),
            )
            for variable, shape in shapes.items()
            if not variable.endswith("__")
        }
    return {}


def _pymc_shapes(model: Any) -> dict[str, tuple[int, ...]]:
    """Its variables begin with the unconstrained ones."""
    if hasattr(model, "_variables"):  # As of PyMC's JAX backend, where `shapes` raises.
        return {each.name: tuple(each.shape) for each in model._variables}
    return dict(model.shapes)


def _of_pymc(model: Any) -> list[str]:
    shapes = _pymc_shapes(model)
    names: list[str] = []
    for value, shape in shapes.items():
        if len(names) < model.n_dim:
            origins = [each for each in shapes if re.fullmatch(rf"{re.escape(each)}_.+__", value)]
            variable = max((each for each in origins if each[-2:] != "__"), key=len, default=value)
            labels = [model.coords.get(axis) for axis in (model.dims or {}).get(variable, ())]
            names += coordinate_names(variable, shape, pymc_transform(variable, value), labels)
    return names if len(names) == model.n_dim else []


def _of_stan(model: Any) -> list[str]:
    """nutpie keeps Stan's own list to itself, so it is read off a few cheap draws."""
    quick = {"chains": 1, "tune": 30, "maxdepth": 2, "seed": 0, "progress_bar": False}
    trace = nutpie.sample(model, draws=NAMING_DRAWS, store_unconstrained=True, **quick)
    positions = trace.sample_stats["unconstrained_draw"].values[0]
    columns: list[str] = []
    elements: dict[str, Mapping[str, Array]] = {}
    for variable in model.shapes:  # Parameters come first.
        if len(columns) < model.n_dim:
            values = trace.posterior[variable].values[0]
            columns += [variable] * _degrees_of_freedom(values)
            axes = (model.dims or {}).get(variable, ())
            labels = [model.coords.get(axis) for axis in axes]
            names = coordinate_names(variable, values.shape[1:], labels=labels, first=1)
            elements[variable] = dict(zip(names, values.reshape(len(values), -1).T, strict=True))
    return stan_names(columns, positions, elements) if len(columns) == model.n_dim else []


def _degrees_of_freedom(values: Array) -> int:
    """Of each of Stan's constrained types, from draws of it."""

    def constant(array: Array) -> Array:
        return np.asarray(np.ptp(array, axis=0) <= 1e-12 * np.abs(values).max(initial=0))

    shape = list(values.shape[1:])
    fixed_sums = [axis for axis in (-1, -2)[: len(shape)] if constant(values.sum(axis)).all()]
    if fixed_sums or len(shape) < 2:  # Simplexes, zero sums, and all that has no such constraint.
        for axis in fixed_sums:
            shape[axis] -= 1
        return math.prod(shape)
    fixed = constant(values)
    if fixed.any() and constant(np.linalg.norm(values, axis=-1)).all():  # A correlation's factor.
        return int((~fixed).sum() - (~fixed).any(axis=-1).sum())
    if shape[-1] == shape[-2] and np.allclose(values, values.swapaxes(-1, -2), 1e-12, 0):
        return int(np.tril(~fixed).sum())
    return int((~fixed).sum())
