"""`nutpie.sample`, stopped at the monitor's verdict."""

import contextlib
import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import nutpie
import pyarrow
from numpy.typing import NDArray
from nutpie.compile_pymc import CompiledPyMCModel
from nutpie.compiled_pyfunc import PyFuncModel

from ksdmon._adapters.monitoring import (
    conclude,
    many_chains_allowed,
    may_stop,
    refuse_options,
    scalar_names,
)
from ksdmon._client import Client
from ksdmon._run import Run
from ksdmon._settings import Settings

__all__ = ["sample"]

_POLL_SECONDS = 0.02
# Each look at the trace copies all of it, so looks get rarer as it grows.
_PAUSE_PER_LOOK_SECOND = 20
_STORED_FOR_US = {"store_unconstrained": "unconstrained_draw", "store_gradient": "gradient"}


def sample(
    compiled_model: Any,
    *,
    draws: int = 10_000,
    chains: int = 4,
    parameter_names: Sequence[str] | None = None,
    name: str | None = None,
    settings: Settings | None = None,
    server: str | Client | None = None,
    **options: Any,
) -> Any:
    """Runs `nutpie.sample(compiled_model, ...)` until the verdict, and returns its InferenceData.

    `draws` is the most that a chain makes. `cores` defaults to `chains`: with fewer, nutpie runs
    chains one after another, and only the last ones can stop early. `parameter_names` are those of
    the unconstrained vector, by default the model's. The rest is as for `ksdmon.Run`.
    """
    refuse_options(
        options,
        {"blocking": True, "return_raw_trace": False, "zarr_store": None},
        "it follows the trace in memory, and returns InferenceData",
    )
    unwanted = [stat for option, stat in _STORED_FOR_US.items() if not options.get(option)]
    options |= dict.fromkeys(_STORED_FOR_US, True)
    options |= {"blocking": False, "cores": options.get("cores") or chains}
    with Run(
        name,
        dimension=compiled_model.n_dim,
        parameter_names=_names(compiled_model) if parameter_names is None else parameter_names,
        chains=chains,
        settings=settings,
        server=server,
    ) as run:
        sampler = nutpie.sample(compiled_model, draws=draws, chains=chains, **options)
        feeder = _Feeder(run, chains)
        with many_chains_allowed():
            idata = _follow(sampler, feeder, side_by_side=options["cores"] >= chains)
        if "sample_stats" not in idata or not idata.sample_stats.sizes["draw"]:
            raise KeyboardInterrupt  # In warm-up, so there is nothing to return.
        feeder.push_result(idata.sample_stats)
        return conclude(run, _tidy(idata, feeder.lengths, unwanted))


class _Feeder:
    def __init__(self, run: Run, chains: int) -> None:
        self.run = run
        self.lengths = [0] * chains

    def push_live(self, sampler: Any) -> None:
        # The public inspect() would also convert every variable of every draw to xarray.
        _, chains = sampler._sampler.inspect().get_arrow_trace()
        for stats in chains:
            if not stats.num_rows:
                continue
            chain = int(_column(stats.slice(0, 1), "chain")[0])
            start = int(_column(stats, "tuning").sum()) + self.lengths[chain]
            if start < stats.num_rows:
                fresh = stats.slice(start)
                positions, scores = (_column(fresh, stat) for stat in _STORED_FOR_US.values())
                self._push(chain, positions, scores, _column(fresh, "diverging"))

    def push_result(self, stats: Any) -> None:
        positions, scores = stats["unconstrained_draw"].values, stats["gradient"].values
        for chain, start in enumerate(self.lengths[: len(positions)]):
            length = np.count_nonzero(~np.isnan(positions[chain, :, 0]))  # NaN is padding.
            fresh = chain, slice(start, length)
            self._push(chain, positions[fresh], scores[fresh], stats["diverging"].values[fresh])

    def _push(
        self, chain: int, positions: NDArray[Any], scores: NDArray[Any], divergent: NDArray[Any]
    ) -> None:
        self.run.push(positions, scores, chain=chain, divergent=divergent)
        self.lengths[chain] += len(positions)


def _column(batch: Any, name: str) -> NDArray[Any]:
    column = pyarrow.array(batch.column(name))
    if hasattr(column, "flatten"):
        return np.asarray(column.flatten()).reshape(len(column), -1)
    return np.asarray(column)


def _follow(sampler: Any, feeder: _Feeder, side_by_side: bool) -> Any:
    run, next_look = feeder.run, 0.0
    try:
        while not may_stop(run, min(feeder.lengths)):
            # A person's stop does not wait for whole chains to pass so that the last can start.
            requested = run.stop is not None and run.stop.stop_cause == "request"
            if requested and not side_by_side and any(feeder.lengths):
                break
            with contextlib.suppress(TimeoutError):
                return sampler.wait(timeout=_POLL_SECONDS)
            if (started := time.monotonic()) >= next_look:
                cpu_seconds = time.thread_time()
                feeder.push_live(sampler)
                next_look = started + _PAUSE_PER_LOOK_SECOND * (time.thread_time() - cpu_seconds)
    except KeyboardInterrupt:
        pass
    return sampler.abort()


def _tidy(idata: Any, lengths: list[int], unwanted_stats: list[str]) -> Any:
    """Cuts the padding off, and the chains that an interruption kept from starting."""
    started = [chain for chain, length in enumerate(lengths) if length]
    shortest = min(lengths[chain] for chain in started)
    idata = idata.isel(chain=started).isel(
        groups=["posterior", "sample_stats"], draw=slice(shortest)
    )
    for group in ("sample_stats", "warmup_sample_stats"):
        if group in idata:
            setattr(idata, group, idata[group].drop_vars(unwanted_stats, errors="ignore"))
    return idata


def _names(compiled_model: Any) -> list[str]:
    """A PyMC model's variables begin with the unconstrained ones. A Stan model's do not."""
    if isinstance(compiled_model, PyFuncModel):  # As of PyMC's JAX backend. Its `shapes` raises.
        variables = {each.name: tuple(each.shape) for each in compiled_model._variables}
    elif isinstance(compiled_model, CompiledPyMCModel):
        variables = compiled_model.shapes
    else:
        return []
    shapes: dict[str, tuple[int, ...]] = {}
    size = 0
    for variable, shape in variables.items():
        if size < compiled_model.n_dim:
            shapes[variable] = shape
            size += math.prod(shape)
    return scalar_names(shapes) if size == compiled_model.n_dim else []
