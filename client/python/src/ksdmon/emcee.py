"""emcee's `run_mcmc`, stopped at the monitor's verdict."""

import contextlib
import dataclasses
import functools
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import arviz  # noqa: F401 (if it is missing, that must show before sampling)
import emcee
import numpy as np
from numpy.typing import NDArray

from ksdmon._adapters.quantities import checked_values, element_names, require_function
from ksdmon._adapters.refusals import missing_hook, refuse_options
from ksdmon._adapters.watch import GATHER_SECONDS, Existing, Watch
from ksdmon._client import Client
from ksdmon._errors import printable_errors
from ksdmon._inference_data import from_arrays
from ksdmon._named_values import QuantityPlaces
from ksdmon._settings import Settings

__all__ = ["sample"]

Array = NDArray[np.float64]


@printable_errors()
def sample(
    sampler: Any,
    initial_state: Any,
    draws: int = 20_000,
    *,
    score: Callable[..., Any] | None = None,
    warmup: int = 500,
    parameter_names: Sequence[str] | None = None,
    quantities: Callable[[Any], Mapping[str, Any]] | None = None,
    name: str | None = None,
    settings: Settings | None = None,
    server: str | Client | None = None,
    existing: Existing = "refuse",
    **options: Any,
) -> Any:
    """Runs an EnsembleSampler until the verdict, and returns ArviZ data with walkers as chains.

    `score` is the gradient of the sampler's log-probability, and is called like it: with its
    `args` and `kwargs`, its pool, and its `vectorize` and `parameter_names`. Without `score`, the
    log-probability must return the gradient as its only blob. The parameters must be unbounded.

    `quantities` is a function from one walker's position to a dict of values by name, which are
    monitored too. It gets a dict if the sampler's parameters are named.

    `warmup` steps are made first, and not stored. `draws` is the most that a walker makes, and
    `options` go to `sampler.sample`. The rest is as for `ksdmon.Run`.
    """
    refuse_options(options, {"store": True}, "it returns the stored draws")
    refuse_options(options, {"thin": None}, "use thin_by")
    for hook in ("_previous_state", "params_are_named", "log_prob_fn", "vectorize", "pool"):
        if not hasattr(sampler, hook):
            raise missing_hook("emcee", f"EnsembleSampler.{hook}")
    variables = _variables(sampler, parameter_names)
    state = emcee.State(initial_state, copy=True)
    if state.log_prob is None:
        state.log_prob, state.blobs = sampler.compute_log_prob(state.coords)
    scores = _Scores(sampler, score)
    scores.at(state)  # What cannot work fails now.
    named = _Quantities(sampler, quantities, state)
    settings = dataclasses.replace(settings or Settings(), ensemble=True)
    names = _scalar_names(variables, sampler.ndim)
    with Watch(
        name,
        settings,
        server,
        existing,
        names=names,
        chains=sampler.nwalkers,
        quantity_names=named.names,
    ) as watch:
        warmup_options = options | {"store": False, "thin_by": 1}
        if warmup:
            state = sampler.run_mcmc(state, warmup, **warmup_options)
        earlier = sampler.iteration
        if options.pop("progress", False):
            watch.progress.show_bar()
        steps = sampler.sample(state, iterations=draws, **options)
        with contextlib.closing(steps), contextlib.suppress(KeyboardInterrupt):
            _follow(watch, steps, scores, named)
        if sampler.iteration == earlier:
            raise KeyboardInterrupt

        def convert(sampler: Any) -> Any:
            sampler._previous_state = sampler.get_last_sample()  # For run_mcmc(None, ...).
            chains = sampler.get_chain(discard=earlier).swapaxes(0, 1)
            posterior = {variable: chains[..., index] for variable, index in variables.items()}
            idata = from_arrays(posterior, {"lp": sampler.get_log_prob(discard=earlier).T})
            idata.posterior.attrs["inference_library"] = "emcee"
            return idata

        return watch.conclude(sampler, convert)


class _Scores:
    """The walkers' scores. A rejected move repeats a draw, whose score is known."""

    def __init__(self, sampler: Any, function: Callable[..., Any] | None) -> None:
        self._sampler = sampler
        self._function = function
        self._positions = np.full((sampler.nwalkers, sampler.ndim), np.nan)
        self._scores = np.empty_like(self._positions)

    def at(self, state: Any) -> Array:
        if self._function is None:
            if state.blobs is None:
                raise ValueError(
                    "ksdmon needs scores: pass score=, or have the log-probability return "
                    "(log_prob, gradient)"
                )
            return self._rows(state.blobs, len(state.coords), "the blob")
        moved = np.any(state.coords != self._positions, axis=1)
        if moved.any():
            self._scores[moved] = self._evaluate(self._function, state.coords[moved])
            self._positions[moved] = state.coords[moved]
        return self._scores.copy()

    def _evaluate(self, function: Callable[..., Any], positions: Array) -> Array:
        sampler = self._sampler
        call = functools.partial(
            _call, function, sampler.log_prob_fn.args, sampler.log_prob_fn.kwargs
        )
        if sampler.vectorize:
            return self._rows(call(positions), len(positions), "score")
        points: Any = positions
        if sampler.params_are_named:
            points = emcee.ensemble.ndarray_to_list_of_dicts(positions, sampler.parameter_names)
        scores = list((map if sampler.pool is None else sampler.pool.map)(call, points))
        return self._rows(scores, len(positions), "score")

    def _rows(self, values: Any, count: int, source: str) -> Array:
        dimension = self._sampler.ndim
        rows = np.array(values, dtype=float)  # A copy, as emcee reuses its arrays.
        if rows.shape != (count, dimension) and not (dimension == 1 and rows.shape == (count,)):
            raise ValueError(
                f"{source} must give {dimension} numbers for each of {count} walkers, "
                f"but their shape is {rows.shape}"
            )
        return rows.reshape(count, dimension)


class _Quantities:
    """The walkers' quantities, which are worked out only where a walker has moved."""

    def __init__(self, sampler: Any, function: Callable[[Any], Any] | None, state: Any) -> None:
        require_function(function)
        self._sampler = sampler
        self._function = function
        first = self._values(state.coords[:1])[0] if function else {}
        self.names = element_names({key: np.shape(value) for key, value in first.items()}, {})
        self._places = QuantityPlaces(self.names)
        self._positions = np.full((sampler.nwalkers, sampler.ndim), np.nan)
        self._rows = np.empty((sampler.nwalkers, len(self.names)))

    def at(self, state: Any) -> Array:
        if self.names and (moved := np.any(state.coords != self._positions, axis=1)).any():
            values = self._values(state.coords[moved])
            self._rows[moved] = [self._places.rows(each, ()) for each in values]
            self._positions[moved] = state.coords[moved]
        return self._rows.copy()

    def _values(self, positions: Array) -> list[dict[str, Any]]:
        assert self._function is not None
        points: Any = positions.copy()
        if self._sampler.params_are_named:
            points = emcee.ensemble.ndarray_to_list_of_dicts(points, self._sampler.parameter_names)
        return [checked_values(self._function(point)) for point in points]


def _call(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], position: Any
) -> Any:
    return function(position, *args, **kwargs)


def _follow(watch: Watch, steps: Any, scores: _Scores, quantities: _Quantities) -> None:
    gathered: list[tuple[Array, ...]] = []

    def push() -> None:
        if gathered:
            by_walker = [np.stack(column, axis=1) for column in zip(*gathered, strict=True)]
            gathered.clear()
            for walker, (*columns, values) in enumerate(zip(*by_walker, strict=True)):
                positions, slopes, log_density = columns
                watch.push(
                    walker, positions, slopes, log_density, None, values if values.size else None
                )

    pushed_at, done = time.monotonic(), 0
    for done, state in enumerate(steps, start=1):
        if not watch.failed:
            with watch.guard():
                gathered.append(
                    (
                        state.coords.copy(),
                        scores.at(state),
                        state.log_prob.copy(),
                        quantities.at(state),
                    )
                )
        if watch.may_stop(done):
            break
        if time.monotonic() - pushed_at > GATHER_SECONDS:
            push()
            watch.progress.sampling(done)
            pushed_at = time.monotonic()
    push()
    watch.progress.sampling(done)


def _variables(sampler: Any, names: Sequence[str] | None) -> dict[str, int | list[int]]:
    """Where in the vector each variable is."""
    if names is not None:
        if not len(set(names)) == len(names) == sampler.ndim:
            raise ValueError(f"parameter_names needs {sampler.ndim} different names")
        return {variable: index for index, variable in enumerate(names)}
    if sampler.params_are_named:
        return dict(sampler.parameter_names)
    return {"x": list(range(sampler.ndim))}


def _scalar_names(variables: Mapping[str, int | list[int]], dimension: int) -> list[str]:
    names = [""] * dimension
    for variable, where in variables.items():
        if isinstance(where, list):
            for element, index in enumerate(where):
                names[index] = f"{variable}[{element}]"
        else:
            names[where] = variable
    return names
