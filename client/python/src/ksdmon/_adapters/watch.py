"""A sampler's run. Once it is open, no failure of the monitor's reaches the sampler."""

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, Self, get_args

from numpy.typing import ArrayLike

from ksdmon._adapters.angles import Batch, LiveAngles
from ksdmon._adapters.progress import Progress
from ksdmon._client import Client
from ksdmon._errors import MonitorError, warn
from ksdmon._inference_data import attach
from ksdmon._report import Report
from ksdmon._run import Run
from ksdmon._settings import Settings

# No "join": a verdict on the earlier draws would pass for one on the new ones.
Existing = Literal["refuse", "replace"]

# Draws of a fast sampler gather for this long: handling them in bulk is much cheaper.
GATHER_SECONDS = 0.1

# The user is waiting for their draws. After a stop only the report's trimmings are outstanding.
_FINISH_SECONDS = 30.0
_FINISH_SECONDS_AFTER_STOP = 3.0
_FINISH_SECONDS_AFTER_ERROR = 2.0


@contextlib.contextmanager
def many_chains_allowed() -> Iterator[None]:
    """ArviZ takes more chains than draws for transposed arrays, which ours are not."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "More chains|Found chain dim", UserWarning)
        yield


class Watch:
    def __init__(
        self,
        name: str | None,
        settings: Settings | None,
        server: str | Client | None,
        existing: Existing,
        *,
        names: Sequence[str],
        chains: int,
        dimension: int | None = None,
        angles: Sequence[int] = (),
        quantity_names: Sequence[str] = (),
    ) -> None:
        """`angles` are the coordinates in which the density repeats with every turn."""
        if existing not in get_args(Existing):
            raise ValueError(f"existing is {existing!r}, not 'refuse' or 'replace'")
        try:
            self.run = Run(
                name,
                dimension=dimension,
                parameter_names=names,
                quantity_names=quantity_names,
                chains=chains,
                settings=settings,
                server=server,
                existing=existing,
            )
        except MonitorError as error:
            if error.code != "ALREADY_EXISTS":
                raise
            raise MonitorError(
                error.code,
                f"the server already has a run called {name!r}: choose another name, or pass "
                "existing='replace' to delete that run and its draws",
            ) from None
        self._angles = LiveAngles(angles)
        self.progress = Progress(self.run.report)
        self.failed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with contextlib.suppress(Exception, KeyboardInterrupt):
            self.progress.close()
            self.run.finish(_FINISH_SECONDS_AFTER_ERROR, progress=False)

    @contextlib.contextmanager
    def guard(self) -> Iterator[None]:
        """Around work that only the monitor needs. A failure ends the monitoring, not the run."""
        try:
            yield
        except Exception as error:
            if not self.failed:
                warn(f"run {self.run.name!r} is no longer monitored ({error!r}). Sampling goes on")
            self.failed = True

    def push(
        self,
        chain: int,
        positions: ArrayLike,
        scores: ArrayLike,
        log_density: ArrayLike | None,
        divergent: ArrayLike | None = None,
        quantities: ArrayLike | None = None,
    ) -> None:
        if not self.failed:
            with self.guard():
                batch = Batch(chain, positions, scores, log_density, divergent, quantities)
                self._send(self._angles.add(batch))

    def _send(self, batches: Sequence[Batch]) -> None:
        for chain, positions, scores, log_density, divergent, quantities in batches:
            self.run.push(
                positions,
                scores,
                chain=chain,
                log_density=log_density,
                divergent=divergent,
                quantities=quantities,
            )
            self.progress.follow()

    def may_stop(self, shortest_chain: int) -> bool:
        """Whether the run is stopped, and every chain has the draws that the stop is about."""
        stop = self.run.stop
        return stop is not None and shortest_chain >= max(stop.decided_at or 0, 1)

    def conclude(self, result: Any, *steps: Callable[[Any], Any]) -> Any:
        """Takes the sampler's own `result` through `steps`, and attaches the report.

        What fails is left out, with all that follows it. There is at most one warning.
        """
        report = None
        try:
            with many_chains_allowed():
                for step in steps:
                    result = step(result)
            report = self._final_report()
            self.progress.close(report)
            attach(result, report)
        except (Exception, KeyboardInterrupt) as error:
            outcome = report or self.run.stop
            verdict = f" ({outcome.verdict}: {outcome.reason})" if outcome else ""
            warn(
                f"run {self.run.name!r}{verdict} failed after sampling, with {error!r}. You get "
                f"the draws as they were, in a {type(result).__name__}, without the report"
            )
            return result
        self._warn_unless_good(report)
        return result

    def _final_report(self) -> Report | None:
        run, report = self.run, None
        with contextlib.suppress(KeyboardInterrupt):  # Impatience must not lose the draws.
            with self.guard():
                self._send(self._angles.release())
            seconds = _FINISH_SECONDS if run.stop is None else _FINISH_SECONDS_AFTER_STOP
            report = run._finish(seconds, "decided", lambda *_: self.progress.refresh())
        if run.stop is not None and (report is None or report.stop_cause == "none"):
            report = dataclasses.replace(report or Report(run=run.name), **vars(run.stop))
        return report

    def _warn_unless_good(self, report: Report | None) -> None:
        if report is None:
            return
        if report.verdict == "biased":
            warn(f"the draws of run {self.run.name!r} are biased: {report.reason}")
        elif report.verdict == "running" and self.run.problem is None and not self.failed:
            obstacles = "; ".join(blocker.message for blocker in report.blockers) or report.reason
            warn(f"run {self.run.name!r} ended before it converged: {obstacles}")
