"""From the user's arrays to what the extension takes. Shapes are checked here, values there."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ksdmon._columns import COLUMNS
from ksdmon._labels import Labelled, labelled, order_of
from ksdmon._layout import Layout, in_parameter_order, parameter_labels
from ksdmon._named_values import by_chain, quantity_columns
from ksdmon._scored import FittedWeights, Resampling, ScoredDraws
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
    element_labels: Mapping[str, Any] | None = None,
) -> tuple[RunSpec, list[Chain]]:
    """`extras` are the other arrays of a Chain, or None. C-ordered float64 is not copied.

    `element_labels` are those of each quantity's further axes.
    """
    if not (settings is None or isinstance(settings, Settings)):
        raise TypeError(f"settings is a {type(settings).__name__}, not a ksdmon.Settings")
    if isinstance(x, ScoredDraws):
        spec, read = _read_scored(x, scores, extras, names, settings, name)
        return replace(spec, settings=_marked(spec.settings, extras.get("weights"))), read
    settings = _marked(Settings() if settings is None else settings, extras.get("weights"))
    if isinstance(names, str):
        raise TypeError("names is one string, not a list of them")
    if type(x).__module__.partition(".")[0] in _FIT_PACKAGES or type(x).__name__ == "DataTree":
        raise ValueError(
            "x is a fit, not an array: pass ksdmon.pymc.scored(fit, model) in place of x and "
            "scores, or `scored` of ksdmon.numpyro, ksdmon.blackjax or ksdmon.stan"
        )
    if scores is None or callable(scores):
        raise ValueError("scores must be an array like x: the log density's gradient at each draw")
    layout = Layout(x)
    if not layout.parts:
        raise ValueError("x has no chains")
    given = {"scores": scores} | {k: v for k, v in extras.items() if v is not None}
    quantities = given.pop("quantities", {})
    parts = {"x": layout.parts} | {key: layout.split(key, value) for key, value in given.items()}
    named = (k for k, part in enumerate(layout.parts) if _has_own_names(part))
    model = next(named, 0)
    first = {key: arrays[model] for key, arrays in parts.items()}
    labels = parameter_labels(first["x"]) if names is None else list(map(str, names))

    chains: list[Chain] = []
    for index in range(len(layout.parts)):
        part = {key: arrays[index] for key, arrays in parts.items()}
        try:
            dimension = chains[0]["positions"].shape[1] if chains else None
            arrays = _like_first_chain(part, first, labels)
            chains.append(_chain(arrays, dimension, settings))
        except ValueError as error:
            raise ValueError(f"chain {index}: {error}") from None
    if layout.cuts:
        pieces = (np.split(array, layout.cuts) for array in chains[0].values())
        chains = [dict(zip(chains[0], piece, strict=True)) for piece in zip(*pieces, strict=True)]

    dimension = chains[0]["positions"].shape[1]
    if labels is not None and len(labels) != dimension:
        raise ValueError(f"there are {len(labels)} names for {dimension} parameters")
    lengths = [len(chain["positions"]) for chain in chains]
    named_values, rows = quantity_columns(
        quantities, lengths, layout.quantity, element_labels or {}
    )
    if named_values:
        chains = [chain | {"quantities": own} for chain, own in zip(chains, rows, strict=True)]
    spec = RunSpec(name, dimension, len(chains), tuple(labels or ()), settings, named_values)
    return spec, chains


def _marked(settings: Settings, weights: Any) -> Settings:
    first = weights[0] if isinstance(weights, list) and weights else weights
    return replace(settings, fitted=True) if isinstance(first, FittedWeights) else settings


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
    own = {column.name for column in COLUMNS}
    if given.keys() & {"weights", "log_weights"}:
        own -= {"weights", "log_weights"}
    if draws.resampling:
        given = {key: _for_distinct(key, value, draws.resampling) for key, value in given.items()}
    if draws.quantities is not None and hasattr(given.get("quantities"), "items"):
        given["quantities"] = {**given["quantities"]} | {
            key: value for key, value in draws.quantities.items() if key not in given["quantities"]
        }
    if settings and (known := draws.settings):  # These are facts, and not choices.
        settings = replace(
            settings,
            noisy_scores=settings.noisy_scores or known.noisy_scores,
            conditional_scores=settings.conditional_scores or known.conditional_scores,
            unordered=settings.unordered or known.unordered,
            ensemble=settings.ensemble or known.ensemble,
        )
    return read_chains(
        draws.x,
        draws.scores,
        {key: getattr(draws, key) for key in own} | given,
        draws.names if names is None else names,
        settings or draws.settings,
        name or draws.name,
        draws.labels,
    )


def _for_distinct(key: str, value: Any, resampling: Resampling) -> Any:
    """From one value for each of a fit's rows. The weights of a draw's repeats add up."""
    if key == "quantities" and hasattr(value, "items"):
        rows = [len(resampling.distinct)]
        return {k: by_chain(str(k), v, rows)[0][None, resampling.first] for k, v in value.items()}
    array = real_numbers(key, value)
    if array.shape[:2] != (shape := (1, len(resampling.distinct))):
        raise ValueError(f"{key} has shape {array.shape}, where the fit's draws have {shape}")
    if key not in ("weights", "log_weights"):
        return array[:, resampling.first]
    add, start = (np.add, 0.0) if key == "weights" else (np.logaddexp, -np.inf)
    sums = np.full(len(resampling.first), start)
    add.at(sums, resampling.distinct, array[0])
    return sums[None]


def _has_own_names(x: Labelled) -> bool:
    return not all(label.isdigit() for label in parameter_labels(x) or ())


def _like_first_chain(
    part: Mapping[str, Labelled], first: Mapping[str, Labelled], names: list[str] | None
) -> dict[str, NDArray[np.float64]]:
    """A chain's arrays, with the parameters in the run's order: that of `names`, or of `first`."""
    x = part["x"]
    own, theirs = x.of_axis(1), first["x"].of_axis(1)
    named = parameter_labels(x) and parameter_labels(first["x"]) and len(own) == len(theirs)
    if named and (strange := set(map(str, own)) - set(map(str, theirs))):
        raise ValueError(f"x has the parameter {min(strange)!r}, which an earlier chain lacks")
    if theirs is None:
        columns = part["scores"].of_axis(1), first["scores"].of_axis(1)
        if own is None and not names and order_of(*columns, "parameters", "scores", "chain 0"):
            raise ValueError(
                "the columns of scores are in another order than in chain 0, and x does not name "
                "its own: pass `names`"
            )
        return in_parameter_order(part, x, names)
    ordered = in_parameter_order(part, x, list(map(str, theirs)))
    as_first = {
        key: Labelled(key, values, (None,) * values.ndim) for key, values in ordered.items()
    }
    return in_parameter_order(as_first, first["x"], names)


def _chain(
    given: Mapping[str, NDArray[np.float64]], dimension: int | None, settings: Settings
) -> Chain:
    vectors = given["x"].shape
    if len(vectors) not in (1, 2):
        raise ValueError(f"x has shape {vectors}, not (draws, d) or (chains, draws, d)")
    count, width = (*vectors, 1)[:2]
    if dimension not in (None, width):
        raise ValueError(f"x has {width} parameters, where chain 0 has {dimension}")
    spec = RunSpec("", width, settings=settings)
    shapes = {"x": vectors, "scores": vectors} | {
        column.name: vectors if column.axes == 1 else (count, *column.shape(spec))
        for column in COLUMNS
    }

    chain: Chain = {}
    for key, array in given.items():
        if key.startswith("diffusion") and settings.diffusion != "supplied":
            raise ValueError(f'{key} needs Settings(diffusion="supplied")')
        if array.shape != shapes[key]:
            raise ValueError(f"{key} has shape {array.shape}, not {shapes[key]}")
        chain[key] = real_numbers(key, array)
    chain["positions"] = chain.pop("x").reshape(count, width)
    for key in (column.name for column in COLUMNS if column.dtype == bool):
        if (flags := chain.get(key)) is not None:
            if np.isnan(flags).any():
                raise ValueError(f"{key} is NaN at draw {np.isnan(flags).argmax()}")
            chain[key] = (flags != 0).view(np.uint8)
    return chain


def real_numbers(key: str, value: Any) -> NDArray[np.float64]:
    """Missing values become NaN, which the core refuses by its place."""
    return np.require(labelled(key, value).values, np.float64, ["C_CONTIGUOUS", "ALIGNED"])
