"""A line on standard error for work that proves long."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

Progress = Callable[[int, int], object]

_QUIET_SECONDS = 1.0
_BAR = 30


@contextlib.contextmanager
def shown(label: str, progress: bool | Progress) -> Iterator[Progress]:
    """The user's own callback, or one that draws at a terminal and in a notebook."""
    if callable(progress):
        yield progress
        return
    stream = sys.stderr
    visible = progress and stream is not None and (stream.isatty() or "ipykernel" in sys.modules)
    began = time.monotonic()
    line = ""

    def draw(done: int, total: int) -> None:
        nonlocal line
        seconds = time.monotonic() - began
        if visible and seconds >= _QUIET_SECONDS:
            share = min(done / max(total, 1), 1)
            bar = "#" * int(share * _BAR)
            line = f"{label} [{bar:-<{_BAR}}] {int(100 * share):3}%  {seconds:.0f} s"
            print(f"\r{line}", end="", file=stream, flush=True)

    try:
        yield draw
    finally:
        if line:
            print(f"\r{'':{len(line)}}\r", end="", file=stream, flush=True)
