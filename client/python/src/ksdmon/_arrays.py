"""From the user's arrays to what the extension takes. Shapes are checked here, values there."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ksdmon._scored import Resampling, ScoredDraws
from ksdmon._settings import RunSpec, Settings

# By the names of the fields of the core's DrawsView. Each is C-ordered, with a first axis of draws.
Chain = dict[str, NDArray[Any]]

_FIT_PACKAGES = ("arviz", "cmdstanpy", "numpyro")


@dataclass(frozen=True)
class Call:
    spec: RunSpec
    chains: list[Chain]
    threads: int  # 0: one for each core.
    progress: Callable[[int, int], object]


def read_chains(
    x: Any,
    scores: Any,
    extras: Mapping[str, Any],
    names: Iterable[str] | None,
    settings: Settings | None,
    name: str = "",
) -> tuple[RunSpec, list[Chain]]:
    """`extras` are the other arrays of a Chain, or None. C-ordered float64 is not copied."""
    if not (settings is None or isinstance(settings, Settings)):
        raise TypeError(f"settings is a {type(settings).__name__}, not a ksdmon.Settings")
    if isinstance(x, ScoredDraws):
        return _read_scored(x, scores, extras, names, settings, name)
    settings = Settings() if settings is None else settings
    if isinstance(names, str):
        raise TypeError("names is one string, not a list of them")
    if type(x).__module__.partition(".")[0] in _FIT_PACKAGES or type(x).__name__ == "DataTree":
        raise ValueError(
            "x is a fit, not an array: pass ksdmon.pymc.scored(fit, model) in place of x and "
            "scores, or `scored` of ksdmon.numpyro, ksdmon.blackjax or ksdmon.stan"
        )
    if scores is None or callable(scores):
        raise ValueError("scores must be an array like x: the log density's gradient at each draw")
    given = {"x": x, "scores": scores} | {k: v for k, v in extras.items() if v is not None}
    parts = _split(given) if has_chains(x) else [given]
    if not parts:
        raise ValueError("x has no chains")

    columns = _columns(parts[0]["x"])
    chains: list[Chain] = []
    for index, part in enumerate(parts):
        try:
            dimension = chains[0]["positions"].shape[1] if chains else None
            chains.append(_chain(part, columns, dimension, settings))
        except ValueError as error:
            raise ValueError(f"chain {index}: {error}") from None

    dimension = chains[0]["positions"].shape[1]
    if names is None and columns is not None and columns != list(range(dimension)):
        names = columns
    labels = () if names is None else tuple(map(str, names))
    if names is not None and len(labels) != dimension:
        raise ValueError(f"there are {len(labels)} names for {dimension} parameters")
    return RunSpec(name, dimension, len(chains), labels, settings), chains


def _read_scored(
    draws: ScoredDraws,
    scores: Any,
    extras: Mapping[str, Any],
    names: Iterable[str] | None,
    settings: Settings | None,
    name: str,
) -> tuple[RunSpec, list[Chain]]:
    if scores is not None:
        raise ValueError("a ScoredDraws has its own scores: leave them out")
    given = {key: value for key, value in extras.items() if value is not None}
    own = ["divergent", "diffusion", "diffusion_divergence"]
    if not given.keys() & {"weights", "log_weights"}:
        own += ["weights", "log_weights"]
    if draws.resampling:
        given = {key: _for_distinct(key, value, draws.resampling) for key, value in given.items()}
    if settings and (known := draws.settings):  # These are facts, and not choices.
        settings = replace(
            settings,
            noisy_scores=settings.noisy_scores or known.noisy_scores,
            unordered=settings.unordered or known.unordered,
        )
    return read_chains(
        draws.x,
        draws.scores,
        {key: getattr(draws, key) for key in own} | given,
        draws.names if names is None else names,
        settings or draws.settings,
        name or draws.name,
    )


def _for_distinct(key: str, value: Any, resampling: Resampling) -> NDArray[Any]:
    """From one value for each of a fit's rows. The weights of a draw's repeats add up."""
    array = real_numbers(key, value)
    if array.shape[:2] != (shape := (1, len(resampling.distinct))):
        raise ValueError(f"{key} has shape {array.shape}, where the fit's draws have {shape}")
    if key not in ("weights", "log_weights"):
        return array[:, resampling.first]
    add, start = (np.add, 0.0) if key == "weights" else (np.logaddexp, -np.inf)
    sums = np.full(len(resampling.first), start)
    add.at(sums, resampling.distinct, array[0])
    return sums[None]


def has_chains(x: Any) -> bool:
    if isinstance(x, list | tuple):
        return len(x) > 0 and np.ndim(x[0]) == 2
    return np.ndim(x) == 3


def _split(given: Mapping[str, Any]) -> list[dict[str, Any]]:
    count = len(given["x"])
    by_chain = {}
    for key, value in given.items():
        chains: Any = (
            value if isinstance(value, list | tuple) else np.atleast_1d(np.asanyarray(value))
        )
        if len(chains) != count:
            raise ValueError(f"x has {count} chains, but the first axis of {key} is {len(chains)}")
        by_chain[key] = chains
    return [{key: chains[index] for key, chains in by_chain.items()} for index in range(count)]


def _chain(
    given: Mapping[str, Any], columns: list[Any] | None, dimension: int | None, settings: Settings
) -> Chain:
    positions = real_numbers("x", _in_order(given["x"], columns))
    if positions.ndim not in (1, 2):
        raise ValueError(f"x has shape {positions.shape}, not (draws, d) or (chains, draws, d)")
    vectors = positions.shape
    count, width = (*vectors, 1)[:2]
    if dimension not in (None, width):
        raise ValueError(f"x has {width} parameters, where chain 0 has {dimension}")
    axes = ("scalar", "diagonal", "full").index(settings.diffusion_shape)
    shapes = {
        "scores": vectors,
        "diffusion": (count, *(width,) * axes),
        "diffusion_divergence": vectors,
    }

    chain = {"positions": positions.reshape(count, width)}
    for key, value in given.items():
        if key == "x":
            continue
        if key.startswith("diffusion") and settings.diffusion != "supplied":
            raise ValueError(f'{key} needs Settings(diffusion="supplied")')
        chain[key] = real_numbers(key, _in_order(value, columns))
        if chain[key].shape != (shape := shapes.get(key, (count,))):
            raise ValueError(f"{key} has shape {chain[key].shape}, not {shape}")
    if (flags := chain.get("divergent")) is not None:
        if np.isnan(flags).any():
            raise ValueError(f"divergent is NaN at draw {np.isnan(flags).argmax()}")
        chain["divergent"] = (flags != 0).view(np.uint8)
    return chain


def _columns(value: Any) -> list[Any] | None:
    return list(value.columns) if hasattr(value, "columns") else None


def _in_order(value: Any, columns: list[Any] | None) -> Any:
    """A data frame with the columns of x is matched to them by name, and any other by place."""
    own = _columns(value)
    if own is None or columns is None or own == columns or set(own) != set(columns):
        return value
    return value[columns]


def real_numbers(key: str, value: Any) -> NDArray[np.float64]:
    """Missing values become NaN, which the core refuses by its place."""
    try:
        array = np.asarray(value)
        if array.dtype.kind in "cmMSU":
            raise TypeError(f"its type is {array.dtype}")
        if isinstance(value, np.ma.MaskedArray):
            array = np.ma.filled(value.astype(np.float64, copy=False), np.nan)
        elif array.dtype == object and hasattr(value, "isna"):
            array = np.where(value.isna(), np.nan, array)
        return np.require(array, np.float64, ["C_CONTIGUOUS", "ALIGNED"])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{key} is not an array of real numbers: {error}") from None
