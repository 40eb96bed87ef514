"""cmdstanpy's `sample`, stopped at the monitor's verdict, and a verdict on a finished fit."""

import contextlib
import copy
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any

from ksdmon._adapters.quantities import chosen_variables
from ksdmon._adapters.refusals import refuse_options, require_hooks
from ksdmon._adapters.stan_chains import Chains
from ksdmon._adapters.stan_check import Data, check, scored
from ksdmon._adapters.stan_model import points_near_start
from ksdmon._adapters.stan_names import element_name, variable_of
from ksdmon._adapters.watch import Existing, Watch
from ksdmon._client import Client
from ksdmon._errors import printable_errors
from ksdmon._link import start_early
from ksdmon._settings import Settings

__all__ = ["check", "sample", "scored"]


@printable_errors()
def sample(
    model: Any,
    data: Data = None,
    *,
    iter_sampling: int = 10_000,
    parallel_chains: int | None = None,
    timeout: float | None = None,
    show_progress: bool = True,
    quantities: Iterable[str] = (),
    name: str | None = None,
    settings: Settings | None = None,
    server: str | Client | None = None,
    existing: Existing = "refuse",
    **options: Any,
) -> Any:
    """Runs a CmdStanModel's `sample(data, **options)` until the verdict, and returns its fit.

    `iter_sampling` is the most that a chain makes. All chains run at once, or `parallel_chains` at
    a time, in turns. After `timeout` seconds the draws so far come back. `quantities` name
    parameters, transformed parameters or generated quantities that are monitored too. `name`,
    `settings`, `server` and `existing` are as for `ksdmon.Run`. What cannot be monitored raises
    ValueError before sampling.
    """
    require_hooks("cmdstanpy", "CmdStanModel.sample(_run_cmdstan, save_diagnostics)")
    hooks = (
        "cmd",
        "_set_retcode",
        "_check_retcodes",
        "stdout_files",
        "config_files",
        "metric_files",
    )
    require_hooks("cmdstanpy.stanfit.runset", *(f"RunSet.{hook}" for hook in hooks))
    refuse_options(options, {"fixed_param": False}, "it has no gradients")
    refuse_options(options, {"show_console": False}, "the console goes to fit.stdout_files")
    needed = {"save_diagnostics": True, "force_one_process_per_chain": True}
    refuse_options(options, needed, "it follows the diagnostic file of each chain's process")
    if iter_sampling < 1 or (parallel_chains is not None and parallel_chains < 1):
        raise ValueError("iter_sampling and parallel_chains must be at least 1")
    start_early()
    options |= needed | {"iter_sampling": iter_sampling, "show_progress": False}
    with _prepared(model, data, options) as (runset, load):
        command = runset.cmd(0)
        points = points_near_start(command[: command.index("output")])
        names = points.names()
        columns: dict[str, list[str]] = {}
        for column in points.output_columns:
            columns.setdefault(variable_of(column), []).append(column)
        chosen = chosen_variables(quantities, settings, columns, names)
        sent = [column for variable in chosen for column in columns[variable]]
        with Watch(
            name,
            settings,
            server,
            existing,
            names=names,
            chains=runset.chains,
            quantity_names=list(map(element_name, sent)),
        ) as watch:
            if show_progress:
                watch.progress.show_bar()
            with Chains(runset, parallel_chains or runset.chains, sent) as chains:
                chains.run(watch, math.inf if timeout is None else timeout)
            if not runset._check_retcodes():
                return load()  # It raises cmdstanpy's account of the failure.
            if not chains.read_rest(watch):
                if chains.timed_out:
                    raise TimeoutError(f"Stan was still warming up after {timeout} seconds")
                raise KeyboardInterrupt

            def close_and_load(files: list[str]) -> Any:
                if chains.cut_short:
                    chains.close_files(len(names))
                return load()

            return watch.conclude(list(runset.csv_files), close_and_load)


@contextlib.contextmanager
def _prepared(
    model: Any, data: Data, options: dict[str, Any]
) -> Iterator[tuple[Any, Callable[[], Any]]]:
    """cmdstanpy's commands and files for a run, and a function that has it load the result.

    Its `sample` waits in a thread, at the point where it would start the processes.
    """
    runset: futures.Future[Any] = futures.Future()
    ended = threading.Event()

    def hand_over(**arguments: Any) -> None:
        if arguments["idx"] == 0:
            runset.set_result(arguments["runset"])
            ended.wait()

    def load() -> Any:
        ended.set()
        return fit.result()

    waiting = copy.copy(model)
    waiting._run_cmdstan = hand_over
    with futures.ThreadPoolExecutor(1) as thread:
        try:
            fit = thread.submit(waiting.sample, data, **options)
            futures.wait([runset, fit], return_when=futures.FIRST_COMPLETED)
            yield (runset if runset.done() else fit).result(), load
        finally:
            ended.set()
