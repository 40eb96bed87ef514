"""The way to a verdict, as a bar or as a line for a sampler's own display."""

import contextlib
import threading
import warnings
from collections.abc import Callable
from typing import Any

from ksdmon import _display
from ksdmon._report import Report

_POLL_SECONDS = 0.5
_BAR = "{desc} {percentage:3.0f}%|{bar:10}| {elapsed}{postfix}"


class Progress:
    """Shows nothing, and asks the server nothing, until `show_bar` or `line` is called."""

    def __init__(self, ask: Callable[[], Report | None]) -> None:
        self._ask = ask
        self._report: Report | None = None
        self._bar: Any = None
        self._wanted = False
        self._asking = False
        self._closed = threading.Event()
        self._draws = 0

    def show_bar(self) -> None:
        with contextlib.suppress(ImportError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # That a notebook has no widgets.
            from tqdm.auto import tqdm

            self._bar = tqdm(total=1, desc="warm-up", bar_format=_BAR, miniters=0)
            self._wanted = True

    def line(self) -> str:
        self._wanted = True
        return f"ksdmon: {_display.progress_text(self._report)}" if self._report else ""

    def follow(self) -> None:
        """From the first draw on. A thread asks, since a slow server must not hold a sampler up."""
        if self._wanted and not self._asking:
            self._asking = True
            threading.Thread(target=self._keep_asking, name="ksdmon-progress", daemon=True).start()

    def warming_up(self, share: float) -> None:
        if self._bar is not None:
            self._bar.update(share - self._bar.n)

    def sampling(self, draws: int) -> None:
        """`draws` are those of the shortest chain."""
        self._draws = draws
        if self._bar is None:
            return
        title, share, text = "to a verdict", 0.0, f"{draws:,} draws"
        if (report := self._report) is not None and report.verdict == "running":
            share = _display.progress_share(report)
            text += f", {_display.progress_text(report)}"
        elif report is not None:
            title, share = report.verdict, 1.0
        self._bar.set_description_str(title, refresh=False)
        self._bar.set_postfix_str(text, refresh=False)
        self._bar.update(share - self._bar.n)

    def refresh(self) -> None:
        self.sampling(self._draws)

    def close(self, report: Report | None = None) -> None:
        self._closed.set()
        if report is not None:
            self._report = report
            self.sampling(self._draws)
        if self._bar is not None:
            self._bar.close()

    def _keep_asking(self) -> None:
        with contextlib.suppress(Exception):  # The run itself reports a server's trouble.
            while not self._closed.wait(_POLL_SECONDS):
                report = self._ask()
                if not self._closed.is_set():
                    self._report = report
