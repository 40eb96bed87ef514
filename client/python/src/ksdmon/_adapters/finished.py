"""What the `scored` and `check` functions share: finished draws in, their scores out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ksdmon
from ksdmon._adapters.names import Labels
from ksdmon._errors import warn
from ksdmon._inference_data import groups_of
from ksdmon._report import Report
from ksdmon._scored import Resampling, ScoredDraws
from ksdmon._settings import Settings

Array = NDArray[Any]

# Of a draw's largest element. Single precision and six printed digits pass.
_ROUND_TRIP_TOLERANCE = 1e-4
# Of the spread of the recorded log density.
_DENSITY_TOLERANCE = 0.25
# Of a chain's moves. Rounding alone makes a few of them return to an earlier point.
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

    def require(self, variables: Iterable[str]) -> None:
        if missing := [variable for variable in variables if variable not in self.values]:
            raise ValueError(
                f"the draws lack {', '.join(missing)}; ksdmon needs every parameter of the model"
            )


def is_arviz(result: Any) -> bool:
    return hasattr(result, "groups")


def from_arviz(idata: Any) -> Draws:
    if not is_arviz(idata):
        raise TypeError(
            f"ksdmon needs draws as ArviZ data, not a {type(idata).__name__}; of an approximation, "
            "take about 4,000 draws first"
        )
    groups = groups_of(idata)
    if not {"chain", "draw"} <= set(getattr(groups.get("posterior"), "dims", ())):
        raise ValueError("the draws need a posterior group with the dimensions chain and draw")

    def in_order(group: str) -> dict[str, Any]:
        return {
            name: array.transpose("chain", "draw", ...)
            for name, array in groups.get(group, {}).items()
            if {"chain", "draw"} <= set(array.dims)
        }

    posterior = in_order("posterior")
    # The user may have cut or thinned the posterior alone.
    rows = {axis: groups["posterior"][axis] for axis in ("chain", "draw")}
    stats = {
        name: array.reindex(rows, fill_value=False if name == "diverging" else np.nan).values
        for name, array in in_order("sample_stats").items()
        if name in ("diverging", "lp", "logp")
    }
    return Draws(
        {name: array.values for name, array in posterior.items()},
        {
            name: [array[axis].values for axis in array.dims[2:]]
            for name, array in posterior.items()
        },
        stats["diverging"].astype(bool) if "diverging" in stats else None,
        stats.get("lp", stats.get("logp")),
        unordered="log_marginal_likelihood" in groups.get("sample_stats", {}),  # PyMC's SMC.
    )


def refuse_discrete(variables: Sequence[str]) -> None:
    if variables:
        raise ValueError(
            f"ksdmon cannot judge discrete variables, which have no score: {', '.join(variables)}."
            " Marginalise them out of the model."
        )


def not_one_to_one(variable: str, kind: str) -> ValueError:
    return ValueError(
        f"ksdmon cannot check {variable}: it is {kind}, so its draws do not tell its unconstrained "
        "values. Monitor the sampler while it runs instead"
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
    names: Sequence[str],
    settings: Settings | None,
    name: str,
) -> ScoredDraws:
    if len(outside := np.argwhere(~np.isfinite(log_density))):
        chain, draw = outside[0]
        raise ValueError(
            f"the model's log density is {log_density[chain, draw]} at draw {draw} of chain "
            f"{chain}, so it has no score there"
        )
    if draws.log_density is not None and not (settings and settings.noisy_scores):
        _warn_of_another_density(draws.log_density, log_density)
    options: dict[str, Any] = {"divergent": draws.divergent, "weights": draws.weights}
    unordered = draws.unordered
    if len(positions) == 1 and draws.weights is None:
        _, first, distinct, counts = np.unique(
            positions[0], axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        moves = int(np.count_nonzero(np.diff(positions[0], axis=0).any(axis=1)))
        # A Markov chain never returns to a point, but importance resampling does. Its repeats are
        # weights.
        unordered = unordered or (1 - _MOST_RETURNS) * (moves + 1) > len(first)
        if unordered and counts.max() > 1:
            order = np.argsort(first)
            positions, scores = positions[:, first[order]], scores[:, first[order]]
            options = {
                "weights": counts[None, order].astype(float),
                "resampling": Resampling(first[order], np.argsort(order)[distinct.ravel()]),
            }
    if unordered:
        settings = replace(settings or Settings(), unordered=True)
    options |= {"variables": draws.values, "labels": draws.labels}
    return ScoredDraws(positions, scores, names=names, settings=settings, name=name, **options)


def judge(draws: ScoredDraws) -> Report:
    return ksdmon.evaluate(draws, whole=True)


def _warn_of_another_density(recorded: Array, computed: Array) -> None:
    mismatch = min(np.std(recorded - computed), np.std(recorded + computed))
    rounding = 1e-5 * np.abs(recorded).max()
    if mismatch > _DENSITY_TOLERANCE * np.std(recorded) + rounding:
        warn(
            "the log density that the sampler recorded is not this model's. If the model or its "
            "data have changed since the fit, the report is about that change"
        )
