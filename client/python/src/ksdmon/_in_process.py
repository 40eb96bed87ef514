"""The core's functions on arrays, in this process and without a server."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from ksdmon import _engine, _progress
from ksdmon._arrays import Call, Chain, read_chains
from ksdmon._progress import Progress
from ksdmon._report import ParameterRow, ParameterTable, Report, from_values
from ksdmon._scored import ScoredDraws
from ksdmon._settings import RunSpec, Settings, in_python_terms

Draws = ArrayLike | Sequence[ArrayLike]

_MOST_THREADS = 4096


def ksd(
    x: Draws | ScoredDraws,
    scores: Draws | None = None,
    *,
    weights: Draws | None = None,
    log_weights: Draws | None = None,
    diffusion: Draws | None = None,
    diffusion_divergence: Draws | None = None,
    names: Iterable[str] | None = None,
    settings: Settings | None = None,
    threads: int | None = None,
    progress: bool | Progress = True,
) -> float:
    """The kernel Stein discrepancy of all draws: `evaluate(...).ksd`, without a verdict's work."""
    extras = {
        "weights": weights,
        "log_weights": log_weights,
        "diffusion": diffusion,
        "diffusion_divergence": diffusion_divergence,
    }
    draws = read_chains(x, scores, extras, names, settings)
    return float(compute("ksd", "KSD", draws, threads, progress))


def evaluate(
    x: Draws | ScoredDraws,
    scores: Draws | None = None,
    *,
    whole: bool = False,
    weights: Draws | None = None,
    log_weights: Draws | None = None,
    divergent: Draws | None = None,
    diffusion: Draws | None = None,
    diffusion_divergence: Draws | None = None,
    names: Iterable[str] | None = None,
    settings: Settings | None = None,
    name: str = "",
    threads: int | None = None,
    progress: bool | Progress = True,
) -> Report:
    """Judges draws as a server would. Bad input raises ValueError, which names its place.

    Args:
        x: Unconstrained draws without warm-up: (draws, d) or (chains, draws, d), or a list of
            (draws, d) arrays for chains of unequal length. (draws,) is one parameter. Or a
            ScoredDraws, which brings the scores and the rest.
        scores: The gradient of the log density at each draw, in the same shape.
        whole: One verdict on all the draws, instead of the first that a live run would get.
            Draws that are `unordered` are always judged so.
        weights: One for each draw, as are `log_weights` and `divergent`.
        diffusion: With `diffusion_divergence`, for each draw as in `Run.push`.
        names: Of the parameters. Default: a data frame's columns, or x1, x2, ...
        name: Of the run, for the report.
        threads: Default: one for each core.
        progress: False hides the bar of a long call. A function gets (done, total) instead.
    """
    extras = {
        "weights": weights,
        "log_weights": log_weights,
        "divergent": divergent,
        "diffusion": diffusion,
        "diffusion_divergence": diffusion_divergence,
    }
    draws = read_chains(x, scores, extras, names, settings, name)
    values = compute("evaluate", "Evaluating", draws, threads, progress, bool(whole))
    return from_values(Report, values | {"finished": True})


def parameters(
    x: Draws | ScoredDraws,
    scores: Draws | None = None,
    *,
    first_kept_draw: int | None = 0,
    weights: Draws | None = None,
    log_weights: Draws | None = None,
    diffusion: Draws | None = None,
    diffusion_divergence: Draws | None = None,
    names: Iterable[str] | None = None,
    settings: Settings | None = None,
    threads: int | None = None,
    progress: bool | Progress = True,
) -> ParameterTable:
    """Every check of every parameter, on each chain's draws from `first_kept_draw` on.

    The other arguments are those of `evaluate`.
    """
    extras = {
        "weights": weights,
        "log_weights": log_weights,
        "diffusion": diffusion,
        "diffusion_divergence": diffusion_divergence,
    }
    draws = read_chains(x, scores, extras, names, settings)
    rows = compute("parameter_table", "Parameters", draws, threads, progress, first_kept_draw or 0)
    return ParameterTable(from_values(ParameterRow, row) for row in rows)


def compute(
    function: str,
    label: str,
    draws: tuple[RunSpec, list[Chain]],
    threads: int | None,
    progress: bool | Progress,
    *arguments: object,
) -> Any:
    call = getattr(_engine.require(), function)
    if threads is not None and not 1 <= operator.index(threads) <= _MOST_THREADS:
        raise ValueError(f"threads is {threads}: it must be from 1 to {_MOST_THREADS}")
    with _progress.shown(label, progress) as callback:
        try:
            return call(Call(*draws, threads or 0, callback), *arguments)
        except ValueError as error:
            if (message := in_python_terms(str(error))) == str(error):
                raise
            raise ValueError(message) from None
