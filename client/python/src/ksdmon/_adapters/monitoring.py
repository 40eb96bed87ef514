import contextlib
import dataclasses
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ksdmon._errors import warn
from ksdmon._inference_data import attach
from ksdmon._report import Report
from ksdmon._run import Run

# Draws of a fast sampler gather for this long: handling them in bulk is much cheaper.
GATHER_SECONDS = 0.1

# The user is waiting for their draws. After a stop only the report's trimmings are outstanding.
_FINISH_SECONDS = 30.0
_FINISH_SECONDS_AFTER_STOP = 3.0


def scalar_names(shapes: Mapping[str, tuple[int, ...]]) -> list[str]:
    """A name for each element, in C order and as ArviZ writes them: `tau`, `theta[0, 1]`."""
    return [
        f"{name}[{', '.join(map(str, index))}]" if index else name
        for name, shape in shapes.items()
        for index in np.ndindex(*shape)
    ]


def refuse_options(options: Mapping[str, Any], usual: Mapping[str, Any], why: str) -> None:
    for option, value in usual.items():
        if options.get(option, value) != value:
            raise ValueError(f"ksdmon cannot sample with {option}={options[option]!r}: {why}")


def may_stop(run: Run, shortest_chain: int) -> bool:
    """Whether the run is stopped, and every chain has the draws that the stop is about."""
    return run.stop is not None and shortest_chain >= max(run.stop.decided_at or 0, 1)


@contextlib.contextmanager
def many_chains_allowed() -> Iterator[None]:
    """ArviZ takes more chains than draws for transposed arrays, which ours are not."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "More chains", UserWarning)
        yield


def conclude(run: Run, idata: Any) -> Any:
    """Finishes the run, attaches its report to `idata`, and warns unless the draws are good."""
    report = None
    with contextlib.suppress(KeyboardInterrupt):  # Impatience must not lose the draws.
        report = run.finish(_FINISH_SECONDS if run.stop is None else _FINISH_SECONDS_AFTER_STOP)
    if run.stop is not None and (report is None or report.stop_cause == "none"):
        report = dataclasses.replace(report or Report(run=run.name), **vars(run.stop))
    attach(idata, report)
    if report is None:
        return idata
    if report.verdict == "biased":
        warn(f"the draws of run {run.name!r} are biased: {report.reason}")
    elif report.verdict == "running" and run.problem is None:
        obstacles = "; ".join(blocker.message for blocker in report.blockers) or report.reason
        warn(f"run {run.name!r} ended before it converged: {obstacles}")
    return idata
