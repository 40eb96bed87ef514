"""Makes PyMC's chains take turns when they outnumber the cores.

A verdict needs draws of every chain, but PyMC starts a chain only when an earlier one has ended,
so all but the last would run in full. It has no hook for this, hence `install` replaces its two
schedulers. The replacements differ only inside `ksdmon.pymc.sample`, and give the same draws.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, Protocol

from pymc.progress_bar import MCMCProgressBarManager, default_progress_theme
from pymc.sampling import mcmc, parallel
from rich.text import Text

_SHORTEST_TURN = 32
# Swapping the state of a step method takes a millisecond or two.
_SHORTEST_TURN_SECONDS = 0.25


class Listener(Protocol):
    def start(self, step: Any, points: Sequence[Any]) -> None:
        """Before any draw."""

    def end(self) -> None:
        """After the last draw, unless sampling failed."""

    def progress_line(self) -> str: ...


# Set inside ksdmon.pymc.sample.
listener: ContextVar[Listener | None] = ContextVar("ksdmon_listener", default=None)


def _add_line(manager: Any, line: Callable[[], str]) -> None:
    """Below PyMC's bars, if rich draws them."""
    with contextlib.suppress(AttributeError):
        display = manager._backend._progress
        bars = display.get_renderables
        display.get_renderables = lambda: [*bars(), Text(line())]


def _turn_end(done: int, tune: int) -> int:
    """Turns grow with the chain, as the distance between the monitor's looks does."""
    draws = max(0, done - tune)
    return tune + draws + max(_SHORTEST_TURN, draws // 16)


class _ParallelSampler(parallel.ParallelSampler):  # type: ignore[misc]
    """Every chain has a process already. One that is not being read from stands still."""

    def __init__(self, **options: Any) -> None:
        self._listener = listener.get()
        if self._listener is not None:
            self._listener.start(options["step_method"], options["start_points"])
        self._tune = options["tune"]
        self._started: set[int] = set()
        super().__init__(**options)
        if self._listener is not None:
            _add_line(self._progress, self._listener.progress_line)

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if self._listener is not None and kind in (None, KeyboardInterrupt):
            self._listener.end()
        super().__exit__(kind, *exception)

    def __iter__(self) -> Iterator[Any]:
        turn_ends = [_turn_end(0, self._tune)] * len(self._samplers)
        for draw in super().__iter__():
            yield draw
            done = draw.draw_idx + 1
            if self._listener and done >= turn_ends[draw.chain] and not draw.is_last:
                turn_ends[draw.chain] = _turn_end(done, self._tune)
                self._active.remove(self._samplers[draw.chain])
                self._inactive.append(self._samplers[draw.chain])
                self._make_active()

    def _make_active(self) -> None:
        while self._inactive and len(self._active) < self._max_active:
            process = self._inactive.pop(0)
            if process.chain not in self._started:
                self._started.add(process.chain)
                process.start()
                process.write_next()
            self._active.append(process)


_sample_one_by_one = mcmc._sample_many


def _sample_many(**options: Any) -> None:
    """The chains share one step method, whose state is swapped between turns."""
    if (told := listener.get()) is None:
        _sample_one_by_one(**options)
        return
    step, tune, total = options["step"], options["tune"], options["draws"]
    told.start(step, options["start"])
    shared = {key: options[key] for key in ("draws", "step", "tune", "model", "callback")}
    chains = [
        mcmc._iter_sample(chain=chain, start=start, trace=trace, rng=rng, **shared)
        for chain, (start, trace, rng) in enumerate(
            zip(options["start"], options["traces"], options["rngs"], strict=True)
        )
    ]
    states = [step.sampling_state] * len(chains)
    progress = MCMCProgressBarManager(
        step_method=step,
        chains=len(chains),
        draws=total - tune,
        tune=tune,
        progressbar=options["progressbar"],
        progressbar_theme=options["progressbar_theme"] or default_progress_theme,
    )
    _add_line(progress, told.progress_line)
    done = 0
    with progress, contextlib.suppress(KeyboardInterrupt):
        while done < total:
            end = min(total, _turn_end(done, tune))
            long_enough_at = time.monotonic() + _SHORTEST_TURN_SECONDS
            for chain, iterations in enumerate(chains):
                step.sampling_state = states[chain]
                for index, stats in enumerate(iterations, done):
                    progress.update(
                        chain_idx=chain,
                        is_last=index + 1 == total,
                        draw=index,
                        stats=stats,
                        tuning=index < tune,
                    )
                    # The first chain sets the length of everyone's turn.
                    if index + 1 >= end and (chain > 0 or time.monotonic() >= long_enough_at):
                        break
                end = index + 1
                states[chain] = step.sampling_state
            done = end
    told.end()
    for trace in options["traces"]:
        trace.close()


def install() -> None:
    parallel.ParallelSampler = _ParallelSampler
    mcmc._sample_many = _sample_many
