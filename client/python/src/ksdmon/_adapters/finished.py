"""What the `scored` and `check` functions share: finished draws in, their scores out."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ksdmon
from ksdmon import _engine
from ksdmon._adapters import recorded_density, rounding
from ksdmon._adapters.angles import CutCircles
from ksdmon._adapters.names import Labels
from ksdmon._adapters.quantities import chosen_variables, conditional
from ksdmon._errors import warn
from ksdmon._inference_data import groups_of
from ksdmon._report import Report
from ksdmon._scored import Resampling, ScoredDraws
from ksdmon._settings import Settings

Array = NDArray[Any]

# Of a draw's largest element. Single precision and six printed digits pass.
_ROUND_TRIP_TOLERANCE = 1e-4
# Of the moves, those that return to an earlier point. So few change no verdict.
_MOST_RETURNS = 0.02


@dataclass(frozen=True)
class Draws:
    """Every array has the axes (chain, draw, ...)."""

    values: Mapping[str, Array]
    labels: Mapping[str, Labels] = field(default_factory=dict)
    divergent: Array | None = None
    log_density: Array | None = None  # As the sampler recorded it, up to a constant and a sign.
    weights: Array | None = None
    unordered: bool = False  # They are particles, or an approximation's.
    ensemble: bool = False

    def require(self, variables: Iterable[str]) -> None:
        if missing := [variable for variable in variables if variable not in self.values]:
            raise ValueError(
                f"the draws lack {', '.join(missing)}; ksdmon needs every parameter of the model"
            )


def is_arviz(result: Any) -> bool:
    """By its type: a fit or a pytree has an attribute for each variable, of any name."""
    return any(kind.__name__ in ("InferenceData", "DataTree") for kind in type(result).__mro__)


def from_arviz(idata: Any, dims: Mapping[str, Sequence[str | None]] | None = None) -> Draws:
    """`dims` are the model's axes of each variable, which the draws may have in another order."""
    if not is_arviz(idata):
        raise TypeError(
            f"ksdmon needs draws as ArviZ data, not a {type(idata).__name__}; of an approximation, "
            "take about 4,000 draws first"
        )
    groups = groups_of(idata)
    if not {"chain", "draw"} <= set(getattr(groups.get("posterior"), "dims", ())):
        raise ValueError("the draws need a posterior group with the dimensions chain and draw")

    def in_order(name: str, array: Any) -> Any:
        axes = (dims or {}).get(name, ())
        known = len(axes) + 2 == array.ndim and {"chain", "draw", *axes} == set(array.dims)
        return (
            array.transpose("chain", "draw", *axes)
            if known
            else array.transpose("chain", "draw", ...)
        )

    def by_draw(group: str) -> dict[str, Any]:
        return {
            name: in_order(name, array)
            for name, array in groups.get(group, {}).items()
            if {"chain", "draw"} <= set(array.dims)
        }

    posterior, stats = by_draw("posterior"), by_draw("sample_stats")
    # The user may have cut or thinned the posterior alone.
    rows = {axis: groups["posterior"][axis] for axis in ("chain", "draw")}

    def by_step(name: str, missing: float) -> Array:
        """(chain, draw, step method): PyMC's compound steps record one value for each."""
        values = stats[name].reindex(rows, fill_value=missing).values
        return np.reshape(values, (*values.shape[:2], math.prod(values.shape[2:])))

    log_density = None
    if recorded := [name for name in ("lp", "logp") if name in stats]:
        # PyMC leaves it 0 for every step method but the one that ends a sweep.
        log_density = by_step(recorded[0], np.nan)[..., -1].astype(float)
        log_density[log_density == 0] = np.nan
        if stats.keys() >= {"path_length", "accepted"}:  # Its HamiltonianMC records the proposal's.
            log_density[by_step("accepted", False)[..., -1] == 0] = np.nan
    return Draws(
        {name: array.values for name, array in posterior.items()},
        {
            name: [array[axis].values for axis in array.dims[2:]]
            for name, array in posterior.items()
        },
        np.asarray(by_step("diverging", False).any(axis=2)) if "diverging" in stats else None,
        log_density,
        unordered="log_marginal_likelihood" in groups.get("sample_stats", {}),  # PyMC's SMC.
        ensemble=groups["posterior"].attrs.get("inference_library") == "emcee",
    )


def refuse_discrete(variables: Sequence[str]) -> None:
    if variables:
        raise ValueError(
            f"ksdmon cannot judge discrete variables, which have no score: {', '.join(variables)}."
            " Marginalise them out of the model."
        )


def no_round_trip(variable: str, chain: int, draw: int, cause: str) -> ValueError:
    return ValueError(
        f"ksdmon cannot check {variable}: draw {draw} of chain {chain} does not come back from "
        f"unconstrained space ({cause}). The draws are outside the variable's constraint or on its "
        "edge, or are those of another model or other data"
    )


def require_shape(variable: str, given: Array, shape: Sequence[int]) -> None:
    if given.shape[2:] != tuple(shape):
        raise ValueError(
            f"a draw of {variable} has shape {given.shape[2:]}, but the model's has {tuple(shape)}"
        )


def require_round_trip(variable: str, given: Array, unconstrained: Array, back: Array) -> None:
    """Else the scores would be those of other points than the user's draws."""
    given, unconstrained, back = (as_vectors([each]) for each in (given, unconstrained, back))
    sizes = np.nan_to_num(np.abs(given), posinf=0).max(axis=2, keepdims=True, initial=0)
    # A bound that is added and taken away again leaves its own rounding, however small the draw.
    allowed = _ROUND_TRIP_TOLERANCE * (sizes + np.median(sizes))
    with np.errstate(invalid="ignore"):
        wrong = ~(np.abs(back - given) <= allowed)
    if wrong.any():
        chain, draw, _ = at = tuple(np.argwhere(wrong)[0])
        raise no_round_trip(variable, chain, draw, f"{given[at]:.6g} becomes {back[at]:.6g}")
    if len(infinite := np.argwhere(~np.isfinite(unconstrained))):
        raise no_round_trip(variable, infinite[0, 0], infinite[0, 1], "it is infinite there")


def as_vectors(arrays: Iterable[Any]) -> Array:
    """Arrays (chain, draw, ...) side by side, as (chain, draw, coordinate)."""
    return np.concatenate(
        [np.reshape(each, (*each.shape[:2], math.prod(each.shape[2:]))) for each in arrays], axis=2
    )


def with_scores(
    draws: Draws,
    positions: Array,
    scores: Array,
    log_density: Array,
    *,
    stored: Iterable[Array],
    angles: Sequence[int] = (),
    quantities: Iterable[str] = (),
    unscored: Sequence[str] = (),
    names: Sequence[str],
    settings: Settings | None,
    name: str,
) -> ScoredDraws:
    """`stored` are the parameters as the fit has them. `angles` are columns of the positions.

    `quantities` name variables of the fit. The scores are given the `unscored` ones.
    """
    numeric = [key for key, value in draws.values.items() if value.dtype.kind in "biuf"]
    chosen = chosen_variables(quantities, settings, numeric, names, unscored)
    named = {variable: draws.values[variable] for variable in chosen}
    settings = conditional(settings, unscored)
    if len(outside := np.argwhere(~np.isfinite(log_density))):
        chain, draw = outside[0]
        raise ValueError(
            f"the model's log density is {log_density[chain, draw]} at draw {draw} of chain "
            f"{chain}, so it has no score there"
        )
    is_exact = not (settings and (settings.noisy_scores or settings.conditional_scores))
    is_another = (
        is_exact
        and draws.log_density is not None
        and recorded_density.differs(draws.log_density, log_density, positions)
    )
    if angles:
        circles = CutCircles(angles, positions)
        positions, scores, log_density = circles.stretch(positions, scores, log_density)
    options: dict[str, Any] = {"divergent": draws.divergent, "weights": draws.weights}
    unordered = draws.unordered
    # A Markov chain returns to a point only by rounding. Importance resampling does so by design.
    if not unordered and draws.weights is None and _has_returns(positions):
        if rounding.explains_returns(stored):
            scores = rounding.told_apart(positions, scores)
        else:
            unordered = len(positions) == 1
    if unordered and len(positions) == 1 and draws.weights is None:
        _, first, distinct, counts = np.unique(
            positions[0], axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        if counts.max() > 1:  # The repeats are weights.
            order = np.argsort(first)
            positions, scores, log_density = (
                each[:, first[order]] for each in (positions, scores, log_density)
            )
            named = {variable: each[:, first[order]] for variable, each in named.items()}
            options = {
                "weights": counts[None, order].astype(float),
                "resampling": Resampling(first[order], np.argsort(order)[distinct.ravel()]),
            }
    if unordered:
        settings = replace(settings or Settings(), unordered=True)
    elif draws.ensemble and len(positions) > 1:
        settings = replace(settings or Settings(), ensemble=True)
    options |= {"variables": draws.values, "labels": draws.labels, "quantities": named or None}
    options["log_density"] = log_density if is_exact else None
    scored = ScoredDraws(positions, scores, names=names, settings=settings, name=name, **options)
    if is_another:
        raise recorded_density.AnotherDensityError(scored)
    return scored


def _has_returns(positions: Array) -> bool:
    visits = positions[np.diff(positions, axis=1, prepend=np.nan).any(axis=2)]
    return len(np.unique(visits, axis=0)) < (1 - _MOST_RETURNS) * len(visits)


def judge(score: Callable[[], ScoredDraws]) -> Report:
    _engine.require()
    try:
        draws = score()
    except recorded_density.AnotherDensityError as error:
        warn(str(error))
        return recorded_density.without_verdict(ksdmon.evaluate(error.draws, whole=True))
    return ksdmon.evaluate(draws, whole=True)
