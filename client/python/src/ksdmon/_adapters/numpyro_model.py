"""A NumPyro model's unconstrained space: its names, and finished draws in it."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from numpyro import handlers
from numpyro.distributions import biject_to, constraints, transforms
from numpyro.infer import MCMC, init_to_uniform, util

from ksdmon._adapters import finished, rounding
from ksdmon._adapters.angles import columns_of
from ksdmon._adapters.jax_chunks import for_each_draw
from ksdmon._adapters.names import Labels, Transform, coordinate_names
from ksdmon._adapters.quantities import require_continuous
from ksdmon._adapters.refusals import require_hooks
from ksdmon._errors import printable_errors
from ksdmon._report import Report
from ksdmon._scored import ScoredDraws
from ksdmon._settings import Settings

_UNWRAPPED = "_unwrapped"  # CircularReparam samples `x_unwrapped`, and adds `x_factor`.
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
    is_angle: bool  # One that runs on over whole turns.
    can_be_summed: bool


@dataclass(frozen=True)
class Outline:
    """What one trace of a model shows."""

    sites: dict[str, Site]  # The latent sample sites.
    subsampled_plates: list[str]
    free_params: list[str]  # The param sites that have their initial values.
    plate_depth: int


def outline_of(
    model: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> Outline:
    """Nothing is computed."""
    sites, subsampled, free_params, depths = {}, [], [], [0]

    def feasible(site: Mapping[str, Any]) -> Any:
        if site["type"] == "param" and site["value"] is None:
            free_params.append(site["name"])
        return init_to_uniform(site)

    def visit(key: Any) -> None:
        started = handlers.substitute(handlers.seed(model, key), substitute_fn=feasible)
        trace = handlers.trace(started).get_trace(*args, **kwargs)
        for name, site in trace.items():
            if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
                subsampled.append(name)
            if site["type"] == "sample":
                depths.extend(-frame.dim for frame in site["cond_indep_stack"])
            if site["type"] == "sample" and not site["is_observed"]:
                angle = name.removesuffix(_UNWRAPPED)
                sites[name] = _site(site, is_angle=angle != name and f"{angle}_factor" in trace)

    jax.eval_shape(visit, jax.random.key(0))
    return Outline(sites, subsampled, list(dict.fromkeys(free_params)), max(depths))


def _site(site: Mapping[str, Any], is_angle: bool) -> Site:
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
    return Site(shape, axes, transform, is_angle, site["fn"].has_enumerate_support)


def site_names(
    sites: Mapping[str, Site], shapes: Mapping[str, tuple[int, ...]], labels: Mapping[str, Labels]
) -> list[str]:
    """`shapes` are the unconstrained ones."""
    names = []
    for name, shape in shapes.items():
        transform = sites[name].transform if name in sites else None  # Not of a potential_fn.
        if name in sites and sites[name].is_angle:
            angle = name.removesuffix(_UNWRAPPED)
            names += coordinate_names(angle, shape, "each", labels.get(name, ()))
        else:
            names += coordinate_names(name, shape, transform or "none", labels.get(name, ()))
    return names


def angle_columns(sites: Mapping[str, Site], shapes: Mapping[str, tuple[int, ...]]) -> list[int]:
    return columns_of(shapes, [name for name, site in sites.items() if site.is_angle])


@printable_errors()
def check(
    draws: Any,
    model: Callable[..., Any] | None = None,
    /,
    *args: Any,
    svi_params: Mapping[str, Any] | None = None,
    quantities: Iterable[str] = (),
    settings: Settings | None = None,
    name: str = "",
    **kwargs: Any,
) -> Report:
    """Judges all `draws`, from any sampler or guide, against `model(*args, **kwargs)`.

    They are an MCMC that has run, whose model and arguments are the default; ArviZ data; or a dict
    of constrained arrays, with the axes (draw, ...) or (chain, draw, ...). `svi_params` are the
    `params` of an SVI result, for a model with param sites. `quantities` name sites that must mix
    too, as discrete ones must. Discrete sites that the draws lack are summed out. Raises
    ValueError, with the site's name, for draws that cannot be mapped to unconstrained space.
    """
    return finished.judge(
        lambda: scored(
            draws,
            model,
            *args,
            svi_params=svi_params,
            quantities=quantities,
            settings=settings,
            name=name,
            **kwargs,
        )
    )


@printable_errors()
def scored(
    draws: Any,
    model: Callable[..., Any] | None = None,
    /,
    *args: Any,
    svi_params: Mapping[str, Any] | None = None,
    quantities: Iterable[str] = (),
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
    if svi_params is not None:
        model = handlers.substitute(model, substitute_fn=functools.partial(_fitted, svi_params))
    outline = outline_of(model, args, kwargs)
    for plate in outline.subsampled_plates:
        raise ValueError(
            f"the plate {plate} subsamples, which would give the scores of a part of the data; "
            "call the model without a subsample_size"
        )
    sites = {key: site for key, site in outline.sites.items() if site.transform is not None}
    discrete = [site for site in outline.sites if site not in sites]
    require_continuous(sites, discrete)
    if not sites:
        raise ValueError("this model has no continuous latent site")
    found = _read(draws, sites)
    found.require(site for site in discrete if not outline.sites[site].can_be_summed)
    drawn = {site: found.values[site] for site in discrete if site in found.values}
    is_summed = len(drawn) < len(discrete)
    # MCMC leaves param sites as they start. A fit's divergences show that it is MCMC's.
    is_mcmc = isinstance(draws, MCMC) or found.divergent is not None
    if outline.free_params and (svi_params is not None or not is_mcmc):
        raise ValueError(
            f"ksdmon needs the values of the model's param sites, which SVI fits along with the "
            f"guide: {', '.join(outline.free_params)}. Pass svi_params=result.params, or for "
            "draws of an MCMC, pass the MCMC itself"
        )
    for variable in (*sites, *drawn):
        finished.require_shape(variable, found.values[variable], outline.sites[variable].shape)
    given = {site: found.values[site].astype(jax.numpy.result_type(float)) for site in sites}
    share = rounding.SLIGHT_NUDGE if jax.config.jax_enable_x64 else 1
    nudges = dict(zip(given, rounding.nudges(given.values(), share), strict=True))
    nudged = {site: (each + nudges[site]).astype(each.dtype) for site, each in given.items()}

    def evaluate(draw: Any) -> Any:
        *both, conditions = draw
        seeded = handlers.seed(handlers.condition(model, conditions), 0)
        summed = _enumerated(seeded, outline.plate_depth) if is_summed else seeded

        def log_density_at(position: Any) -> Any:
            return -util.potential_energy(summed, args, kwargs, position, enum=is_summed)

        position, beside = (util.unconstrain_fn(seeded, args, kwargs, each) for each in both)
        # Or the compiler might cancel each transform against its inverse.
        position = jax.lax.optimization_barrier(position)
        back = util.constrain_fn(seeded, args, kwargs, position)
        return position, beside, back, *jax.value_and_grad(log_density_at)(position)

    by_site, beside, back, log_density, gradients = for_each_draw(evaluate, (given, nudged, drawn))
    for variable in sites:
        finished.require_round_trip(variable, given[variable], by_site[variable], back[variable])
    shapes = {site: by_site[site].shape[2:] for site in sites}
    names = site_names(sites, shapes, found.labels)
    positions, after, scores = (
        finished.as_vectors(each[site] for site in sites) for each in (by_site, beside, gradients)
    )
    advice = "Fit and check after numpyro.enable_x64(), or monitor the sampler while it runs"
    rounding.require_digits((after - positions) / share, positions, scores, names, advice)
    return finished.with_scores(
        found,
        positions,
        scores,
        log_density,
        stored=given.values(),
        quantities=quantities,
        unscored=list(drawn),
        angles=angle_columns(sites, shapes),
        names=names,
        settings=settings,
        name=name,
    )


def _fitted(params: Mapping[str, Any], site: Mapping[str, Any]) -> Any:
    """A guide's own param may have the name of one of the model's sample sites."""
    return params.get(site["name"]) if site["type"] == "param" else None


def _enumerated(model: Callable[..., Any], plate_depth: int) -> Any:
    from numpyro.contrib import funsor  # An optional package, which only such models need.

    return funsor.enum(funsor.config_enumerate(model), -plate_depth - 1)


def _read(draws: Any, sites: Mapping[str, Site]) -> finished.Draws:
    if isinstance(draws, MCMC):
        stats = jax.device_get(draws.get_extra_fields(group_by_chain=True))
        values = jax.device_get(draws.get_samples(group_by_chain=True))
        found = finished.Draws(
            values,
            divergent=stats.get("diverging", stats.get("hmc_state.diverging")),
            log_density=stats.get("potential_energy"),
            ensemble=draws.sampler.is_ensemble_kernel,
        )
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
