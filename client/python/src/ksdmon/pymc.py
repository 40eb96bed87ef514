"""`pymc.sample`, stopped at the monitor's verdict, and a verdict on a finished fit."""

import contextlib
import functools
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import pymc as pm
from numpy.typing import NDArray

from ksdmon._adapters.bambi_model import is_bambi
from ksdmon._adapters.pymc_model import (
    angle_columns,
    check,
    discrete_variables,
    pymc_model_of,
    sampled_variables,
    scored,
    value_names,
    variable_labels,
)
from ksdmon._adapters.quantities import chosen_variables, conditional, element_names, joined_values
from ksdmon._adapters.refusals import missing_hook, refuse_options, require_hooks
from ksdmon._adapters.watch import GATHER_SECONDS, Existing, Watch
from ksdmon._client import Client
from ksdmon._errors import printable_errors
from ksdmon._link import start_early
from ksdmon._settings import Settings

__all__ = ["check", "sample", "scored"]

Point = Mapping[str, NDArray[Any]]
Shapes = Mapping[str, tuple[int, ...]]
# From a point and its continuous variables, joined, to its log density and its score.
Density = Callable[[Point, NDArray[Any]], Sequence[Any]]
# From a point to the values of its quantities.
Quantities = Callable[[Point], Sequence[Any]]


@printable_errors()
def sample(
    draws: int = 10_000,
    *,
    quantities: Iterable[str] = (),
    name: str | None = None,
    settings: Settings | None = None,
    server: str | Client | None = None,
    existing: Existing = "refuse",
    **options: Any,
) -> Any:
    """Runs `pymc.sample(draws, **options)` until the verdict, and returns its ArviZ data.

    With a bambi model as `model`, it runs `model.fit(draws, **options)`. `draws` is the most that a
    chain makes. `quantities` name variables of the model, such as a `Deterministic`, that are
    monitored too, as discrete ones are. `name`, `settings`, `server` and `existing` are as for
    `ksdmon.Run`. Raises ValueError, before sampling, for what cannot be monitored.
    """
    users_model = options.pop("model", None)
    model = pymc_model_of(users_model)
    _require_hooks()
    _refuse(options)
    discrete, available = discrete_variables(model), sampled_variables(users_model)
    asked = chosen_variables(quantities, None, available, ())
    settings = conditional(settings, discrete)
    from ksdmon._adapters import pymc_turns  # Only now that PyMC has what it builds on.

    pymc_turns.install()
    start_early()
    with contextlib.ExitStack() as stack:

        def open_watch(shapes: Shapes, points: Sequence[Point]) -> tuple[Watch, Quantities | None]:
            names = value_names(users_model, shapes)
            chosen = chosen_variables(asked, settings, available, names, discrete)
            function = _quantity_function(model, chosen) if chosen else None
            sizes = (
                dict(zip(chosen, map(np.shape, function(points[0])), strict=True))
                if function
                else {}
            )
            labels = {variable: variable_labels(model, variable) for variable in chosen}
            watch = Watch(
                name,
                settings,
                server,
                existing,
                names=names,
                chains=len(points),
                angles=angle_columns(shapes),
                quantity_names=element_names(sizes, labels),
            )
            return stack.enter_context(watch), function

        options.pop("nuts_sampler", None)
        if is_bambi(users_model):
            run = functools.partial(users_model.fit, inference_method="pymc")
        else:
            run = functools.partial(pm.sample, model=model, nuts_sampler="pymc")
        feeder = _Feeder(model, open_watch, options.pop("callback", None))
        token = pymc_turns.listener.set(feeder)
        try:
            idata = run(draws, callback=feeder, **options)
        except (Exception, KeyboardInterrupt) as error:
            if feeder.watch is None or not feeder.has_result:
                raise
            return feeder.watch.conclude(feeder.raw_trace(), functools.partial(_fail, error))
        finally:
            pymc_turns.listener.reset(token)
        assert feeder.watch is not None
        return feeder.watch.conclude(idata)


def _fail(error: BaseException, result: Any) -> NoReturn:
    raise error


def _require_hooks() -> None:
    require_hooks(
        "pymc.sampling.mcmc",
        "sample(callback, _sample_many)",
        "_iter_sample(draws, step, start, trace, chain, tune, rng, model, callback)",
    )
    require_hooks("pymc.sampling.parallel", "ProcessAdapter.start", "ProcessAdapter.write_next")
    if "ksdmon._adapters.pymc_turns" not in sys.modules:  # Which replaces this class.
        require_hooks(
            "pymc.sampling.parallel",
            "ParallelSampler._make_active",
            "ParallelSampler.__init__(step_method, start_points, tune)",
            "ParallelSampler.__init__(_samplers, _active, _inactive, _max_active, _progress)",
        )
    require_hooks(
        "pymc.progress_bar",
        "default_progress_theme",
        "MCMCProgressBarManager.update(chain_idx, is_last, draw, stats, tuning)",
    )
    require_hooks("pymc.backends.ndarray", "NDArray.__len__(draw_idx)")
    require_hooks("pymc.step_methods.arraystep", "PopulationArrayStepShared")
    require_hooks("pymc.step_methods.compound", "flatten_steps", "BlockedStep.sampling_state")


def _refuse(options: Mapping[str, Any]) -> None:
    refuse_options(
        {option: options.get(option) or "pymc" for option in ("nuts_sampler", "inference_method")},
        {"nuts_sampler": "pymc", "inference_method": "pymc"},
        "it never calls back. Use ksdmon.nutpie, ksdmon.numpyro or ksdmon.blackjax, or "
        "ksdmon.pymc.check afterwards",
    )
    refuse_options(
        options,
        {"trace": None, "return_inferencedata": True},
        "it cuts the chains to one length, and attaches the verdict to ArviZ data",
    )
    steps = options.get("step") or []
    for step in steps if isinstance(steps, Sequence) else [steps]:
        for method in pm.step_methods.compound.flatten_steps(step):
            if isinstance(method, pm.step_methods.arraystep.PopulationArrayStepShared):
                raise ValueError(
                    f"ksdmon cannot follow {type(method).__name__}: it never calls back"
                )


class _Feeder:
    """PyMC's callback. It runs in the parent process, for the draws of every chain."""

    def __init__(
        self,
        model: Any,
        open_watch: Callable[[Shapes, Sequence[Point]], tuple[Watch, Quantities | None]],
        users_callback: Callable[..., object] | None,
    ) -> None:
        self.watch: Watch | None = None
        self.has_result = False
        self._model = model
        self._open_watch = open_watch
        self._users_callback = users_callback
        self._variables: Sequence[str] = ()
        self._density: Density
        self._quantities: Quantities | None = None
        self._traces: dict[int, Any] = {}
        self._lengths: list[int] = []
        self._gathered: dict[int, list[tuple[Point, NDArray[Any], bool]]] = {}
        self._push_at = 0.0

    def start(self, step: Any, points: Sequence[Point]) -> None:
        if self.watch is None:  # PyMC starts again if it cannot pickle the model.
            self._variables, self._density = _density_function(self._model, step)
            shapes = {variable: np.shape(points[0][variable]) for variable in self._variables}
            self._lengths = [0] * len(points)
            self.watch, self._quantities = self._open_watch(shapes, points)

    def __call__(self, trace: Any, draw: Any) -> None:
        if (watch := self.watch) is None:
            raise missing_hook("pymc", "scheduler of chains that ksdmon knows")
        if self._users_callback is not None:
            self._users_callback(trace=trace, draw=draw)
        if draw.tuning:
            return
        chain = draw.chain
        point = {name: np.array(value) for name, value in draw.point.items()}  # Steps reuse theirs.
        self._traces[chain] = trace
        self._lengths[chain] += 1
        position = np.concatenate([point[name] for name in self._variables], axis=None)
        divergent = any(stats.get("diverging") for stats in draw.stats)
        self._gathered.setdefault(chain, []).append((point, position, divergent))
        if time.monotonic() >= self._push_at:
            self._push(watch)
        if watch.may_stop(min(self._lengths)):
            raise KeyboardInterrupt  # The only exception after which PyMC returns its draws.

    def end(self) -> None:
        self.has_result = bool(self._traces)
        if self.watch is not None:
            self._push(self.watch)
        if min(self._lengths):  # PyMC would rather drop a short chain than cut the long ones.
            self._cut()

    def progress_line(self) -> str:
        return self.watch.progress.line() if self.watch else ""

    def raw_trace(self) -> Any:
        """What PyMC makes its result of, without the warm-up."""
        self._cut()
        traces = pm.backends.base.MultiTrace(list(self._traces.values()))
        return traces[len(traces) - min(filter(None, self._lengths)) :]

    def _cut(self) -> None:
        shortest = min(map(len, self._traces.values()))
        for trace in self._traces.values():
            trace.draw_idx = shortest

    def _push(self, watch: Watch) -> None:
        gathered, self._gathered = self._gathered, {}
        if not watch.failed:
            with watch.guard():
                for chain, draws in gathered.items():
                    points, positions, divergent = zip(*draws, strict=True)
                    log_density, scores = zip(*map(self._density, points, positions), strict=True)
                    quantities = None
                    if self._quantities is not None:
                        quantities = [joined_values(self._quantities(each)) for each in points]
                    watch.push(chain, positions, scores, log_density, divergent, quantities)
        self._push_at = time.monotonic() + GATHER_SECONDS


def _density_function(model: Any, step: Any) -> tuple[Sequence[str], Density]:
    """The names of the continuous variables, unconstrained, and the density given the others."""
    # NUTS has compiled it already, which takes as long as many a run.
    compiled = getattr(step, "_logp_dlogp_func", None)
    log_density_and_gradient: Any = getattr(compiled, "_pytensor_function", None)
    if log_density_and_gradient is not None and not step.shared:
        return step.var_names, lambda point, joined: log_density_and_gradient(joined)
    continuous = model.continuous_value_vars
    try:
        score = model.dlogp([model.values_to_rvs[value] for value in continuous])
        at_point = model.compile_fn(
            [model.logp(), score], inputs=model.value_vars, on_unused_input="ignore"
        )
    except Exception as error:
        raise ValueError(f"ksdmon needs the model's gradient, which fails: {error}") from error
    return [value.name for value in continuous], lambda point, joined: at_point(point)


def _quantity_function(model: Any, variables: Sequence[str]) -> Quantities:
    if set(variables) <= {value.name for value in model.value_vars}:
        return lambda point: [point[variable] for variable in variables]
    outputs = model.replace_rvs_by_values([model[variable] for variable in variables])
    function: Quantities = model.compile_fn(
        outputs, inputs=model.value_vars, on_unused_input="ignore"
    )
    return function
