"""Finished draws of a JAX log density."""

import collections
import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np

from ksdmon._adapters import finished
from ksdmon._adapters.jax_chunks import for_each_draw, named_leaves
from ksdmon._adapters.names import coordinate_names
from ksdmon._adapters.quantities import checked_values, require_function
from ksdmon._errors import printable_errors
from ksdmon._report import Report
from ksdmon._scored import ScoredDraws
from ksdmon._settings import Settings

_MOST_CHAINS_GUESSED = 32

Quantities = Callable[[Any], Mapping[str, Any]]


def values_at(quantities: Quantities | None) -> Quantities:
    """With arrays in the user's order, where JAX would sort a plain dict."""
    require_function(quantities)

    def values(position: Any) -> Mapping[str, Any]:
        found = {} if quantities is None else checked_values(quantities(position))
        return collections.OrderedDict((key, jax.numpy.asarray(found[key])) for key in found)

    return values


@printable_errors()
def check(
    draws: Any,
    logdensity_fn: Callable[[Any], Any],
    *,
    position: Any = None,
    quantities: Quantities | None = None,
    settings: Settings | None = None,
    name: str = "",
) -> Report:
    """Judges all `draws`, from any sampler or approximation, against an unconstrained density.

    They are ArviZ data, a pytree of arrays with the axes (draw, ...) or (chain, draw, ...), or the
    last state of an SMC sampler, with its weights.
    `position` is one argument of `logdensity_fn`, which settles the structure and the axes. Without
    it, ArviZ data are a dict or one array, and a first axis of at most 32 is the chains.
    `quantities` is a JAX function from a position to a dict of values by name, which must mix too.
    """
    return finished.judge(
        lambda: scored(
            draws,
            logdensity_fn,
            position=position,
            quantities=quantities,
            settings=settings,
            name=name,
        )
    )


@printable_errors()
def scored(
    draws: Any,
    logdensity_fn: Callable[[Any], Any],
    *,
    position: Any = None,
    quantities: Quantities | None = None,
    settings: Settings | None = None,
    name: str = "",
) -> ScoredDraws:
    """The draws that `check` judges, with their scores: for `ksdmon.summary` and the others."""
    if finished.is_arviz(draws):
        found = finished.from_arviz(draws)
        tree = _tree_of(found, logdensity_fn, position)
    elif hasattr(draws, "particles") and hasattr(draws, "weights"):
        tree = jax.tree.map(lambda leaf: np.asarray(leaf)[None], draws.particles)
        weights = np.asarray(draws.weights)[None]
        found = finished.Draws(named_leaves(tree), weights=weights, unordered=True)
    else:
        tree = _with_chain_axis(jax.tree.map(np.asarray, draws), position)
        found = finished.Draws(named_leaves(tree))
    leaves = named_leaves(tree)
    finished.refuse_discrete([key for key, leaf in leaves.items() if leaf.dtype.kind != "f"])
    if position is not None:
        for variable, leaf in named_leaves(position).items():
            finished.require_shape(variable, leaves[variable], np.shape(leaf))
    log_density, scores = for_each_draw(jax.value_and_grad(logdensity_fn), tree)
    names = [
        name
        for variable, leaf in leaves.items()
        for name in coordinate_names(
            variable, leaf.shape[2:], labels=found.labels.get(variable, ())
        )
    ]
    named = {} if quantities is None else for_each_draw(values_at(quantities), tree)
    return finished.with_scores(
        dataclasses.replace(found, values={**found.values, **named}),
        finished.as_vectors(leaves.values()),
        finished.as_vectors(jax.tree.leaves(scores)),
        log_density,
        stored=leaves.values(),
        quantities=list(named),
        names=names,
        settings=settings,
        name=name,
    )


def _tree_of(found: finished.Draws, logdensity_fn: Callable[[Any], Any], position: Any) -> Any:
    if position is not None:
        found.require(variables := named_leaves(position))
        return jax.tree.unflatten(jax.tree.structure(position), map(found.values.get, variables))
    if list(found.values) == ["x"]:  # Which is also what the samplers call a bare array.
        try:
            jax.eval_shape(logdensity_fn, {"x": found.values["x"][0, 0]})
        except (TypeError, ValueError, LookupError, AttributeError):
            return found.values["x"]
    return dict(found.values)


def _with_chain_axis(tree: Any, position: Any) -> Any:
    leaves = named_leaves(tree)
    shapes = [leaf.shape for leaf in leaves.values()]
    if not shapes or () in shapes:
        raise ValueError("the draws must be arrays with one row for each draw, or for each chain")
    if position is None:
        has_chains = min(map(len, shapes)) > 1 and shapes[0][0] <= _MOST_CHAINS_GUESSED
    else:
        finished.Draws(leaves).require(named_leaves(position))
        has_chains = len(shapes[0]) > np.ndim(jax.tree.leaves(position)[0]) + 1
    if len({shape[: 1 + has_chains] for shape in shapes}) > 1:
        listed = ", ".join(f"{variable} {leaf.shape}" for variable, leaf in leaves.items())
        raise ValueError(f"the variables' draws differ in number: {listed}")
    return tree if has_chains else jax.tree.map(lambda leaf: leaf[None], tree)
