"""A PyMC model's unconstrained space: its names, and finished draws in it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor

from ksdmon import _engine
from ksdmon._adapters import finished
from ksdmon._adapters.finished import Array
from ksdmon._adapters.names import coordinate_names, pymc_transform
from ksdmon._adapters.refusals import require_hooks
from ksdmon._report import Report
from ksdmon._scored import ScoredDraws
from ksdmon._settings import Settings


def value_names(model: Any, shapes: Mapping[str, tuple[int, ...]]) -> list[str]:
    """`shapes` are those of the value variables, such as `sigma_log__`."""
    variables = {model.rvs_to_values[rv].name: rv.name for rv in model.free_RVs}
    names = []
    for value, shape in shapes.items():
        variable = variables[value]
        labels = [model.coords.get(axis) for axis in model.named_vars_to_dims.get(variable, ())]
        names += coordinate_names(variable, shape, pymc_transform(variable, value), labels)
    return names


def check(
    idata: Any, model: Any = None, *, settings: Settings | None = None, name: str = ""
) -> Report:
    """Judges all draws of `idata.posterior`, from any sampler or approximation, against `model`.

    The model, by default that of the `with` block, must have the data of the fit. Raises
    ValueError, with the variable's name, for draws that cannot be mapped to unconstrained space.
    """
    _engine.require()
    return finished.judge(scored(idata, model, settings=settings, name=name))


def scored(
    idata: Any, model: Any = None, *, settings: Settings | None = None, name: str = ""
) -> ScoredDraws:
    """The draws that `check` judges, with their scores: for `ksdmon.summary` and the others."""
    require_hooks("pymc.pytensorf", "compile", "rewrite_pregrad")
    model = pm.modelcontext(model)
    finished.refuse_discrete([variable.name for variable in model.discrete_value_vars])
    draws = finished.from_arviz(idata)
    variables = model.free_RVs
    values = [model.rvs_to_values[rv] for rv in variables]
    draws.require(rv.name for rv in variables)
    shapes = model.eval_rv_shapes()
    for rv in variables:
        finished.require_shape(rv.name, draws.values[rv.name], shapes[rv.name])
        if getattr(model.rvs_to_transforms[rv], "name", None) == "circular":
            raise finished.not_one_to_one(rv.name, "an angle")

    given = [draws.values[rv.name].astype(rv.dtype) for rv in variables]
    unconstrained = _for_each_draw(_unconstrain(model), given)
    # Two functions: in one, PyTensor would cancel each transform against its inverse.
    log_density = model.logp()
    gradients = pytensor.grad(
        pm.pytensorf.rewrite_pregrad(log_density), values, disconnected_inputs="ignore"
    )
    back = model.replace_rvs_by_values(variables)
    evaluate = _compile(model, values, [log_density, *gradients, *back])
    densities, *results = _for_each_draw(evaluate, unconstrained)
    scores, returned = results[: len(values)], results[len(values) :]
    for rv, *arrays in zip(variables, given, unconstrained, returned, strict=True):
        finished.require_round_trip(rv.name, *arrays)

    again = evaluate(*(each[0, 0] for each in unconstrained))[0]
    if not np.isclose(again, densities[0, 0], rtol=1e-12):  # A Minibatch.
        settings = dataclasses.replace(settings or Settings(), noisy_scores=True)
    sizes = {value.name: each.shape[2:] for value, each in zip(values, unconstrained, strict=True)}
    return finished.with_scores(
        draws,
        finished.as_vectors(unconstrained),
        finished.as_vectors(scores),
        densities,
        names=value_names(model, sizes),
        settings=settings,
        name=name,
    )


def _unconstrain(model: Any) -> Any:
    """A transform may depend on other variables, as the bounds of `Uniform(0, width)` do."""
    inputs = [rv.type(name=rv.name) for rv in model.free_RVs]
    outputs = []
    for rv, value in zip(model.free_RVs, inputs, strict=True):
        transform = model.rvs_to_transforms[rv]
        outputs.append(value if transform is None else transform.forward(value, *rv.owner.inputs))
    outputs = pytensor.graph.graph_replace(
        outputs, dict(zip(model.free_RVs, inputs, strict=True)), strict=False
    )
    return _compile(model, inputs, outputs, mode="FAST_COMPILE")  # Too light to repay a compiler.


def _compile(
    model: Any, inputs: Sequence[Any], outputs: Sequence[Any], mode: str | None = None
) -> Any:
    with model:
        return pm.pytensorf.compile(
            inputs, outputs, random_seed=0, mode=mode, on_unused_input="ignore"
        )


def _for_each_draw(function: Any, arrays: Sequence[Array]) -> list[Array]:
    leading = arrays[0].shape[:2]
    with np.errstate(all="ignore"):  # The round trip names what is out of bounds.
        rows = [function(*(each[at] for each in arrays)) for at in np.ndindex(leading)]
    return [np.reshape(each, leading + np.shape(each[0])) for each in zip(*rows, strict=True)]
