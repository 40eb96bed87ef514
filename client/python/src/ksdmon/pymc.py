"""`pymc.sample`, stopped at the monitor's verdict."""

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import NDArray
from pymc.blocking import DictToArrayBijection, RaveledVars
from pymc.step_methods.arraystep import GradientSharedStep, PopulationArrayStepShared
from pymc.step_methods.compound import flatten_steps

from ksdmon._adapters import pymc_turns
from ksdmon._adapters.monitoring import (
    GATHER_SECONDS,
    conclude,
    may_stop,
    refuse_options,
    scalar_names,
)
from ksdmon._client import Client
from ksdmon._errors import warn
from ksdmon._link import start_early
from ksdmon._run import Run
from ksdmon._settings import Settings

__all__ = ["sample"]

Point = Mapping[str, NDArray[Any]]
Score = Callable[[NDArray[Any]], Any]

pymc_turns.install()


def sample(
    draws: int = 10_000,
    *,
    name: str | None = None,
    settings: Settings | None = None,
    server: str | Client | None = None,
    **options: Any,
) -> Any:
    """Runs `pymc.sample(draws, **options)` until the verdict, and returns its InferenceData.

    `draws` is the most that a chain makes. `name`, `settings` and `server` are as for `ksdmon.Run`.
    Raises ValueError, before sampling, for what cannot be monitored.
    """
    model = pm.modelcontext(options.get("model"))
    _check(model, options)
    start_early()
    with contextlib.ExitStack() as stack:

        def open_run(names: list[str], chains: int) -> Run:
            return stack.enter_context(
                Run(name, parameter_names=names, chains=chains, settings=settings, server=server)
            )

        feeder = _Feeder(model, open_run, options.pop("callback", None))
        token = pymc_turns.on_start.set(feeder.start)
        try:
            idata = pm.sample(draws, callback=feeder, **options)
        finally:
            pymc_turns.on_start.reset(token)
        assert feeder.run is not None
        feeder.push(feeder.run)
        return conclude(feeder.run, idata)


def _check(model: Any, options: Mapping[str, Any]) -> None:
    if discrete := [variable.name for variable in model.discrete_value_vars]:
        raise ValueError(
            f"ksdmon cannot monitor discrete variables, which have no score: {', '.join(discrete)}."
            " Marginalise them out of the model."
        )
    refuse_options(
        options,
        {"nuts_sampler": "pymc"},
        "it never calls back. Use ksdmon.nutpie, ksdmon.numpyro or ksdmon.blackjax",
    )
    refuse_options(
        options,
        {"trace": None, "return_inferencedata": True},
        "it cuts the chains to one length, and attaches the verdict to InferenceData",
    )
    steps = options.get("step") or []
    for step in steps if isinstance(steps, Sequence) else [steps]:
        for method in flatten_steps(step):
            if isinstance(method, PopulationArrayStepShared):
                raise ValueError(
                    f"ksdmon cannot follow {type(method).__name__}: it never calls back"
                )


class _Feeder:
    """PyMC's callback. It runs in the parent process, for the draws of every chain."""

    def __init__(
        self,
        model: Any,
        open_run: Callable[[list[str], int], Run],
        users_callback: Callable[..., object] | None,
    ) -> None:
        self.run: Run | None = None
        self._model = model
        self._open_run = open_run
        self._users_callback = users_callback
        self._variables: Sequence[str] = ()
        self._score: Score | None = None
        self._traces: dict[int, Any] = {}
        self._lengths: list[int] = []
        self._gathered: dict[int, list[tuple[NDArray[Any], bool]]] = {}
        self._push_at = 0.0

    def start(self, step: Any, points: Sequence[Point]) -> None:
        if self.run is None:  # PyMC starts again if it cannot pickle the model.
            self._variables, self._score = _score_function(self._model, step, points[0])
            shapes = {variable: np.shape(points[0][variable]) for variable in self._variables}
            self._lengths = [0] * len(points)
            self.run = self._open_run(scalar_names(shapes), len(points))

    def __call__(self, trace: Any, draw: Any) -> None:
        if self._users_callback is not None:
            self._users_callback(trace=trace, draw=draw)
        if draw.tuning or self.run is None:
            return
        chain, point = draw.chain, draw.point
        self._traces[chain] = trace
        self._lengths[chain] += 1
        position = np.concatenate([point[name] for name in self._variables], axis=None)
        divergent = any(stats.get("diverging") for stats in draw.stats)
        self._gathered.setdefault(chain, []).append((position, divergent))
        if time.monotonic() >= self._push_at:
            self.push(self.run)
        if self.run.should_stop() and may_stop(self.run, min(self._lengths)):
            # PyMC would rather drop a short chain than cut the long ones.
            shortest = min(map(len, self._traces.values()))
            for chain_trace in self._traces.values():
                chain_trace.draw_idx = shortest
            raise KeyboardInterrupt  # The only exception after which PyMC returns its draws.

    def push(self, run: Run) -> None:
        gathered, self._gathered = self._gathered, {}
        if self._score is None:
            return
        try:
            for chain, draws in gathered.items():
                positions, divergent = zip(*draws, strict=True)
                scores = [self._score(position) for position in positions]
                run.push(positions, scores, chain=chain, divergent=divergent)
        except Exception as error:  # It would lose the run.
            self._score = None
            warn(f"run {run.name!r} has no score at a draw ({error!r}). Sampling goes on without.")
        self._push_at = time.monotonic() + GATHER_SECONDS


def _score_function(model: Any, step: Any, point: Point) -> tuple[Sequence[str], Score]:
    """The names of the unconstrained variables, and the gradient at their joined values."""
    if isinstance(step, GradientSharedStep) and not step.shared:
        # NUTS has compiled it already, which takes as long as many a run.
        log_density_and_gradient = step._logp_dlogp_func._pytensor_function
        return step.var_names, lambda position: log_density_and_gradient(position)[1]
    try:
        gradient = model.compile_dlogp()
    except Exception as error:
        raise ValueError(f"ksdmon needs the model's gradient, which fails: {error}") from error
    variables = [variable.name for variable in model.value_vars]
    layout = DictToArrayBijection.map({name: point[name] for name in variables}).point_map_info
    return variables, lambda joined: gradient(
        DictToArrayBijection.rmap(RaveledVars(joined, layout))
    )
