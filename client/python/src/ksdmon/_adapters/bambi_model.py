"""A bambi model as the PyMC model within it. bambi changes the draws that it returns."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ksdmon._adapters.finished import Array
from ksdmon._adapters.refusals import require_hooks


def is_bambi(model: Any) -> bool:
    return "bambi" in sys.modules and isinstance(model, sys.modules["bambi"].Model)


def pymc_model_of(model: Any) -> Any:
    require_hooks(
        "bambi.backend.pymc",
        "PyMCModel.distributional_components",
        "PyMCModel._clean_results(design_matrix_without_intercept)",
    )
    if not model.built:
        model.build()
    return model.backend.model


def centred_intercepts(model: Any) -> list[str]:
    """The sampler moves the intercept at the predictors' means, and the draws have the one at 0."""
    return [_name(part.component.intercept_term) for part in _centred_parts(model)]


def as_sampled(model: Any, values: Mapping[str, Array]) -> dict[str, Array]:
    """Undoes what `model.fit` did to the draws: it moved the intercepts, and left offsets out."""
    sampled = dict(values)
    for part in _centred_parts(model):
        intercept = _name(part.component.intercept_term)
        slopes = list(map(_name, part.component.common_terms.values()))
        if values.keys() >= {intercept, *slopes}:  # The caller names what is lacking.
            shape = values[intercept].shape
            responses = values[intercept][0, 0].size
            columns = [values[slope].reshape(*shape[:2], -1, responses) for slope in slopes]
            means = part.design_matrix_without_intercept.mean(axis=0)
            shift = means @ np.concatenate(columns, axis=2)
            sampled[intercept] = values[intercept] + shift.reshape(shape)
    for part in model.backend.distributional_components.values():
        for term in part.component.group_specific_terms.values():
            effect = _name(term)
            scale = f"{effect}_{term.hyperprior_alias.get('sigma', 'sigma')}"
            if f"{effect}_offset" not in values and values.keys() >= {effect, scale}:
                missing_axes = tuple(range(2, 2 + values[effect].ndim - values[scale].ndim))
                scales = np.expand_dims(values[scale], missing_axes)
                sampled[f"{effect}_offset"] = values[effect] / scales
    return sampled


def _centred_parts(model: Any) -> Iterator[Any]:
    for part in model.backend.distributional_components.values():
        if part.design_matrix_without_intercept is not None:
            yield part


def _name(term: Any) -> str:
    return str(term.alias or term.name)
