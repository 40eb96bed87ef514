"""A NumPyro model's unconstrained space: its names, and finished draws in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from numpyro import handlers
from numpyro.distributions import biject_to, constraints, transforms
from numpyro.infer import MCMC, init_to_uniform, util

from ksdmon import _engine
from ksdmon._adapters import finished
from ksdmon._adapters.jax_chunks import for_each_draw
from ksdmon._adapters.names import Labels, Transform, coordinate_names
from ksdmon._adapters.refusals import require_hooks
from ksdmon._report import Report
from ksdmon._scored import ScoredDraws
from ksdmon._settings import Settings

_TRANSFORMS: dict[type, Transform] = {
    transforms.IdentityTransform: "none",
    transforms.ExpTransform: "log",
    transforms.SigmoidTransform: "logit",
}


@dataclass(frozen=True)
class Site:
    shape: tuple[int, ...]
    axes: list[str | None]  # The names of its plates.
    transform: Transform | None  # None if it is discrete.
    circular: bool


def sites_of(
    model: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
    on_subsample: Callable[[str], None] = lambda plate: None,
) -> dict[str, Site]:
    """The latent sample sites. Nothing is computed."""
    sites = {}

    def visit(key: Any) -> None:
        feasible = handlers.substitute(handlers.seed(model, key), substitute_fn=init_to_uniform)
        for name, site in handlers.trace(feasible).get_trace(*args, **kwargs).items():
            if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
                on_subsample(name)
            if site["type"] == "sample" and not site["is_observed"]:
                sites[name] = _site(site)

    jax.eval_shape(visit, jax.random.key(0))
    return sites


def _site(site: Mapping[str, Any]) -> Site:
    shape = jax.numpy.shape(site["value"])
    plates = {frame.dim - site["fn"].event_dim: frame.name for frame in site["cond_indep_stack"]}
    support = site["fn"].support
    while isinstance(support, constraints.independent):
        support = support.base_constraint
    transform = None
    if not support.is_discrete:
        other: Transform = "joint" if support.event_dim else "each"
        transform = _TRANSFORMS.get(type(biject_to(support)), other)
        if support is constraints.unit_interval:
            transform = "logit"
    axes = [plates.get(axis) for axis in range(-len(shape), 0)]
    return Site(shape, axes, transform, support is constraints.circular)


def site_names(
    sites: Mapping[str, Site], shapes: Mapping[str, tuple[int, ...]], labels: Mapping[str, Labels]
) -> list[str]:
    """`shapes` are the unconstrained ones."""
    names = []
    for name, shape in shapes.items():
        transform = sites[name].transform if name in sites else None  # A `param` has no site.
        names += coordinate_names(name, shape, transform or "none", labels.get(name, ()))
    return names


def check(
    draws: Any,
    model: Callable[..., Any] | None = None,
    /,
    *args: Any,
    settings: Settings | None = None,
    name: str = "",
    **kwargs: Any,
) -> Report:
    """Judges all `draws`, from any sampler or guide, against `model(*args, **kwargs)`.

    They are an MCMC that has run, whose model and arguments are the default; ArviZ data; or a dict
    of constrained arrays, with the axes (draw, ...) or (chain, draw, ...). Raises ValueError, with
    the site's name, for draws that cannot be mapped to unconstrained space.
    """
    _engine.require()
    return finished.judge(scored(draws, model, *args, settings=settings, name=name, **kwargs))


def scored(
    draws: Any,
    model: Callable[..., Any] | None = None,
    /,
    *args: Any,
    settings: Settings | None = None,
    name: str = "",
    **kwargs: Any,
) -> ScoredDraws:
    """The draws that `check` judges, with their scores: for `ksdmon.summary` and the others."""
    require_hooks("numpyro.infer.util", "unconstrain_fn", "constrain_fn", "potential_energy")
    if isinstance(draws, MCMC):
        if draws.last_state is None:
            raise ValueError("this MCMC has not run yet")
        if model is None:
            model, args, kwargs = draws.sampler.model, draws._args, draws._kwargs
    if model is None:
        raise ValueError(
            "ksdmon needs the model and its arguments; for a potential_fn, pass its negative to "
            "ksdmon.blackjax.check"
        )
    sites = sites_of(model, args, kwargs, _refuse_subsample)
    finished.refuse_discrete([site for site in sites if sites[site].transform is None])
    found = _read(draws, sites)
    for variable, site in sites.items():
        finished.require_shape(variable, found.values[variable], site.shape)
        if site.circular:
            raise finished.not_one_to_one(variable, "an angle")
    given = {site: found.values[site].astype(jax.numpy.result_type(float)) for site in sites}
    seeded = handlers.seed(model, 0)

    def evaluate(values: Any) -> Any:
        position = util.unconstrain_fn(seeded, args, kwargs, values)
        # Or the compiler might cancel each transform against its inverse.
        position = jax.lax.optimization_barrier(position)
        log_density, score = jax.value_and_grad(
            lambda position: -util.potential_energy(seeded, args, kwargs, position)
        )(position)
        return position, util.constrain_fn(seeded, args, kwargs, position), log_density, score

    positions, back, log_density, scores = for_each_draw(evaluate, given)
    for variable in sites:
        finished.require_round_trip(variable, given[variable], positions[variable], back[variable])
    return finished.with_scores(
        found,
        finished.as_vectors(positions[site] for site in sites),
        finished.as_vectors(scores[site] for site in sites),
        log_density,
        names=site_names(sites, {site: positions[site].shape[2:] for site in sites}, found.labels),
        settings=settings,
        name=name,
    )


def _refuse_subsample(plate: str) -> None:
    raise ValueError(
        f"the plate {plate} subsamples, which would give the scores of a part of the data; call "
        "the model without a subsample_size"
    )


def _read(draws: Any, sites: Mapping[str, Site]) -> finished.Draws:
    if isinstance(draws, MCMC):
        stats = jax.device_get(draws.get_extra_fields(group_by_chain=True))
        values = jax.device_get(draws.get_samples(group_by_chain=True))
        found = finished.Draws(values, {}, stats.get("diverging"), stats.get("potential_energy"))
    elif finished.is_arviz(draws) or not isinstance(draws, Mapping):
        found = finished.from_arviz(draws)
    else:
        values = {site: np.asarray(draws[site]) for site in sites if site in draws}
        if all(value.ndim < len(sites[site].shape) + 2 for site, value in values.items()):
            values = {site: value[None] for site, value in values.items()}
        if len({value.shape[:2] for value in values.values()}) > 1:
            shapes = ", ".join(f"{site} {np.shape(draws[site])}" for site in values)
            raise ValueError(f"the sites' draws differ in number: {shapes}")
        # Deterministic sites, if they have the same first axes.
        for site in list(values)[:1]:
            axes = np.shape(draws[site])[: np.ndim(draws[site]) - len(sites[site].shape)]
            values |= {
                other: np.reshape(value, values[site].shape[:2] + np.shape(value)[len(axes) :])
                for other, value in draws.items()
                if other not in sites and axes and np.shape(value)[: len(axes)] == axes
            }
        found = finished.Draws(values)
    found.require(sites)
    return found
