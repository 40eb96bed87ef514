"""A PyMC model's unconstrained space: its names, and finished draws in it."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor

from ksdmon._adapters import bambi_model, finished, rounding
from ksdmon._adapters.angles import columns_of
from ksdmon._adapters.finished import Array
from ksdmon._adapters.names import Labels, coordinate_names, is_pymc_angle, pymc_transform
from ksdmon._adapters.quantities import require_continuous
from ksdmon._adapters.refusals import require_hooks
from ksdmon._errors import printable_errors
from ksdmon._inference_data import groups_of
from ksdmon._report import Report
from ksdmon._scored import ScoredDraws
from ksdmon._settings import Settings


def pymc_model_of(model: Any) -> Any:
    """Of a PyMC or a bambi model, or of None for that of the `with` block."""
    if bambi_model.is_bambi(model):
        return bambi_model.pymc_model_of(model)
    if not (model is None or isinstance(model, pm.Model)):
        raise TypeError(f"model is a {type(model).__name__}, not a model of PyMC or of bambi")
    return pm.modelcontext(model)


def value_names(users_model: Any, shapes: Mapping[str, tuple[int, ...]]) -> list[str]:
    """`shapes` are those of the value variables, such as `sigma_log__`."""
    model = pymc_model_of(users_model)
    centred = (
        bambi_model.centred_intercepts(users_model) if bambi_model.is_bambi(users_model) else []
    )
    variables = {model.rvs_to_values[rv].name: rv.name for rv in model.free_RVs}
    names = []
    for value, shape in shapes.items():
        variable = variables[value]
        labels = variable_labels(model, variable)
        shown = f"centred {variable}" if variable in centred else variable
        names += coordinate_names(shown, shape, pymc_transform(variable, value), labels)
    return names


def variable_labels(model: Any, variable: str) -> Labels:
    return [model.coords.get(axis) for axis in model.named_vars_to_dims.get(variable, ())]


def discrete_variables(model: Any) -> list[str]:
    """Raises ValueError if there are no others."""
    discrete = [model.values_to_rvs[value].name for value in model.discrete_value_vars]
    require_continuous(model.continuous_value_vars, discrete)
    return discrete


def sampled_variables(users_model: Any) -> list[str]:
    """Those that have the same values in the sampler as in the result."""
    moved = bambi_model.centred_intercepts(users_model) if bambi_model.is_bambi(users_model) else []
    variables = pymc_model_of(users_model).unobserved_RVs
    return [variable.name for variable in variables if variable.name not in moved]


def angle_columns(shapes: Mapping[str, tuple[int, ...]]) -> list[int]:
    return columns_of(shapes, list(filter(is_pymc_angle, shapes)))


@printable_errors()
def check(
    idata: Any,
    model: Any = None,
    *,
    quantities: Iterable[str] = (),
    settings: Settings | None = None,
    name: str = "",
) -> Report:
    """Judges all draws of `idata.posterior`, from any sampler or approximation, against `model`.

    The model is PyMC's or bambi's, by default that of the `with` block, and must have the data of
    the fit. `quantities` name variables of the posterior that must mix too, as discrete ones must.
    Raises ValueError, with the variable's name, for draws that cannot be mapped to unconstrained
    space.
    """
    return finished.judge(
        lambda: scored(idata, model, quantities=quantities, settings=settings, name=name)
    )


@printable_errors()
def scored(
    idata: Any,
    model: Any = None,
    *,
    quantities: Iterable[str] = (),
    settings: Settings | None = None,
    name: str = "",
) -> ScoredDraws:
    """The draws that `check` judges, with their scores: for `ksdmon.summary` and the others."""
    require_hooks("pymc.pytensorf", "compile", "rewrite_pregrad")
    users_model, model = model, pymc_model_of(model)
    discrete = discrete_variables(model)
    draws = finished.from_arviz(idata, model.named_vars_to_dims)
    sampled = dataclasses.replace(draws, values=_as_sampled(idata, draws.values, users_model))
    variables = model.free_RVs
    values = [model.rvs_to_values[rv] for rv in variables]
    sampled.require(rv.name for rv in variables)
    shapes = model.eval_rv_shapes()
    for rv in variables:
        finished.require_shape(rv.name, sampled.values[rv.name], shapes[rv.name])

    given = [sampled.values[rv.name].astype(rv.dtype) for rv in variables]
    unconstrain = _unconstrain(model)
    unconstrained = _for_each_draw(unconstrain, given)
    # Two functions: in one, PyTensor would cancel each transform against its inverse.
    log_density = model.logp()
    scored_at = [at for at, rv in enumerate(variables) if rv.name not in discrete]
    gradients = pytensor.grad(
        pm.pytensorf.rewrite_pregrad(log_density),
        [values[at] for at in scored_at],
        disconnected_inputs="ignore",
    )
    back = model.replace_rvs_by_values(variables)
    evaluate = _compile(model, values, [log_density, *gradients, *back])
    densities, *results = _for_each_draw(evaluate, unconstrained)
    scores, returned = results[: len(gradients)], results[len(gradients) :]
    for rv, *arrays in zip(variables, given, unconstrained, returned, strict=True):
        finished.require_round_trip(rv.name, *arrays)
        if rv.name in discrete:  # A cast would hide fractions.
            finished.require_round_trip(rv.name, sampled.values[rv.name], *arrays[1:])

    again = evaluate(*(each[0, 0] for each in unconstrained))[0]
    if not np.isclose(again, densities[0, 0], rtol=1e-12):  # A Minibatch.
        settings = dataclasses.replace(settings or Settings(), noisy_scores=True)
    sizes = {values[at].name: unconstrained[at].shape[2:] for at in scored_at}
    names = value_names(users_model, sizes)
    positions = finished.as_vectors(unconstrained[at] for at in scored_at)
    slopes = finished.as_vectors(scores)
    _require_digits(unconstrain, given, scored_at, positions, slopes, names)
    return finished.with_scores(
        draws,
        positions,
        slopes,
        densities,
        stored=[given[at] for at in scored_at],
        quantities=quantities,
        unscored=discrete,
        angles=angle_columns(sizes),
        names=names,
        settings=settings,
        name=name,
    )


def _as_sampled(idata: Any, values: Mapping[str, Array], users_model: Any) -> Mapping[str, Array]:
    """bambi marks the draws that it has changed. Those of its `vi` come straight from PyMC."""
    if groups_of(idata)["posterior"].attrs.get("modeling_interface") != "bambi":
        return values
    if not bambi_model.is_bambi(users_model):
        raise ValueError(
            "these draws are bambi's, which moves the intercepts and leaves variables out: pass "
            "the bambi model itself, and not the PyMC model within it"
        )
    return bambi_model.as_sampled(users_model, values)


def _require_digits(
    unconstrain: Any,
    given: Sequence[Array],
    scored_at: Sequence[int],
    positions: Array,
    scores: Array,
    names: Sequence[str],
) -> None:
    every = list(map(rounding.probed, given))
    few = [every[at] for at in scored_at]
    share = rounding.SLIGHT_NUDGE if all(each.dtype == float for each in few) else 1
    nudges = rounding.nudges(few, share)
    if any(nudge.any() for nudge in nudges):
        for at, nudge in zip(scored_at, nudges, strict=True):
            every[at] = np.add(every[at], nudge).astype(every[at].dtype)
        moved = _for_each_draw(unconstrain, every)
        after = finished.as_vectors(moved[at] for at in scored_at)
        moves = (after - rounding.probed(positions)) / share
        rounding.require_digits(moves, positions, scores, names, "Keep them in double precision")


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
