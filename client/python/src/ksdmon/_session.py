import os
import threading
import time
import weakref

from ksdmon import _messages as messages
from ksdmon._errors import MonitorError, warn
from ksdmon._link import START_SECONDS, Link, shared_link
from ksdmon._progress import Progress
from ksdmon._report import Outcome, Report
from ksdmon._serve import keep_alive

_UNMONITORED = "Sampling goes on, unmonitored."


class Session:
    """One process's share of a run, from opening to finishing. Safe to use from any thread.

    It gathers pushed draws for the link, counts those not yet stored against the buffer, and turns
    the relay's messages into state and warnings.
    """

    def __init__(
        self, request: messages.Open, buffer_bytes: int, block_when_full: bool, strict: bool = False
    ) -> None:
        """With `strict`, waits for the server's first answer, and raises if that is a refusal."""
        self.active = True  # False once finished, and in a forked child.
        self.opened = False
        self.left_a_gap = False  # It finished with draws missing, so no later ones may follow.
        self.stop: Outcome | None = None
        self.problem: str | None = None
        self._request = request
        self._server = keep_alive(request.endpoint.address)
        self._buffer_bytes = buffer_bytes
        self._block_when_full = block_when_full

        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._pending: list[messages.Block] = []
        self._will_be_taken = False
        self._buffered = 0
        self._pushed_draws = self._stored_draws = 0
        self._owes_count = True  # Of draws that were not sent. An orderly finish says less.
        self._ended = False
        self._key = -1
        self._replaced = False
        self._detached = False
        self._in_outage = False
        self._warned = False
        self._opening = strict
        self._refusal: MonitorError | None = None
        self._counting: messages.Counting | None = None
        self._finished: messages.Finished | None = None

        if request.existing == "replace":
            for other in list(_sessions):
                other._replaced = other._replaced or other._place == self._place
        _sessions.add(self)
        try:
            self._link: Link = shared_link()
        except MonitorError as error:
            self._end(error)
            self._ended = True
            return
        self._key = self._link.listen(self._receive)
        self._link.send(self._key, request)
        if strict:
            self._await_opening()

    @property
    def _place(self) -> tuple[str, str]:
        return self._request.endpoint.address, self._request.spec.name

    def add(self, block: messages.Block, size: int) -> None:
        with self._lock:
            self._pushed_draws += block[1]
            if self._buffered + size > self._buffer_bytes:
                self._make_room(size)
            if self._detached:
                if self._replaced:
                    self._replaced = False
                    self._complain(f"was replaced by a newer Run of its name. {_UNMONITORED}")
                return
            self._buffered += size
            self._pending.append(block)
            if not self._will_be_taken:
                self._link.send(self._key, self._take_pending)
                self._will_be_taken = True

    def finish(
        self, timeout: float | None, until: messages.Until, show: Progress, interrupted: bool
    ) -> Report | None:
        with self._lock:
            if self.active and self._finished is None:
                self._link.send(self._key, messages.Finish(timeout, until))
            self.active = False
            self._owes_count = False
        deadline = None if timeout is None else time.monotonic() + timeout + START_SECONDS
        try:
            while counting := self._await_counting(deadline):
                show(counting.counted, counting.total)
        except BaseException:
            self._owes_count = True
            raise
        with self._lock:
            finished = self._finished or messages.Finished(None, complete=False)
            unsent = self._unsent()
            # After a stop the verdict is in hand, and the rest of the draws are no cause for alarm.
            alarming = self.stop is None
            if alarming and unsent:
                self._warned = self._warned and not interrupted
                self._complain(
                    f"finished with {unsent} not sent{'' if finished.complete else ' yet'}.",
                    adds=True,
                )
            elif alarming and not finished.complete:
                self._complain("finished before the server had counted all of its draws.")
            if self.problem is not None or not finished.complete:
                self.left_a_gap = self._detached = True
            return finished.report

    def abandon(self) -> None:
        """For a Run that was dropped. Takes no lock, since a garbage collection may call it."""
        if self.active and not self._ended:
            self.active = False
            self._link.send(self._key, messages.Abandon())

    def _unsent(self) -> str:
        unsent = self._pushed_draws - self._stored_draws
        return f"{unsent:,} of its {self._pushed_draws:,} draws" if unsent else ""

    def _await_counting(self, deadline: float | None) -> messages.Counting | None:
        """None once the finish is over."""
        with self._lock:
            limit = None if deadline is None else deadline - time.monotonic()
            self._changed.wait_for(lambda: self._finished or self._counting, limit)
            counting, self._counting = self._counting, None
            return counting

    def _await_opening(self) -> None:
        with self._lock:
            self._changed.wait_for(lambda: not self._opening, START_SECONDS)
            self._opening = False
            if self._refusal is not None:
                raise self._refusal

    def _take_pending(self) -> messages.Draws:
        with self._lock:
            blocks, self._pending = self._pending, []
            self._will_be_taken = False
        return messages.Draws(blocks)

    def _make_room(self, size: int) -> None:
        def has_room() -> bool:
            # One push larger than the whole buffer may have it to itself.
            return self._detached or not self._buffered or self._buffered + size <= limit

        limit = self._buffer_bytes
        if self._block_when_full:
            self._changed.wait_for(has_room)
        elif not has_room():
            self._detached = True
            self._complain(
                f"has filled its buffer of {limit:,} bytes, since the server at "
                f"{self._request.endpoint.address} is absent or too slow. {_UNMONITORED}"
            )

    def _receive(self, message: object) -> None:
        with self._lock:
            match message:
                case messages.Released(size, stored_draws):
                    self._buffered -= size
                    self._stored_draws += stored_draws
                case messages.Opened():
                    self.opened, self._opening = True, False
                case messages.Stop(outcome):
                    self.stop = self.stop or outcome
                case messages.ServerWarning(text):
                    warn(f"run {self._request.spec.name!r} has a warning: {text}")
                case messages.Outage():
                    self._begin_outage(message)
                case messages.Recovered() if self._in_outage and not self._detached:
                    self._in_outage, self._warned, self.problem = False, False, None
                case messages.Failure():
                    self._take_failure(message)
                case messages.Counting():
                    self._counting = message
                case messages.Finished():
                    self._finished = message
                case messages.Ended():
                    self._take_end()
            self._changed.notify_all()

    def _take_failure(self, failure: messages.Failure) -> None:
        if failure.at_exit or self._replaced or self._finished is not None:
            self._detached = True
        elif failure.whole_run:
            self._end(failure.error)
        else:
            self._in_outage = False
            self._complain(
                f"lost a chain: {failure.error}. Sampling goes on, but a verdict needs every chain."
            )

    def _take_end(self) -> None:
        self._link.forget(self._key)
        self._ended, self._server = True, None
        self._finished = self._finished or messages.Finished(None, complete=True)
        # A run that was cut off while it samples has said so, and has more to lose.
        over = not self.active or self._link.closing
        if over and self._owes_count and not self._replaced and (unsent := self._unsent()):
            self._owes_count = self._warned = False
            self._complain(f"ended with {unsent} not sent.")

    def _begin_outage(self, outage: messages.Outage) -> None:
        self._opening = False
        if self.problem is None:
            self._in_outage = True
            address = self._request.endpoint.address
            trouble, end = (
                ("store draws on", "finds room") if outage.answers else ("reach", "appears")
            )
            self._complain(
                f"cannot {trouble} the server at {address} ({outage.cause}). Sampling goes on; "
                f"draws are buffered, and sent if the server {end}."
            )

    def _end(self, error: MonitorError) -> None:
        self._detached = True
        self._finished = messages.Finished(None, complete=True)
        if self._opening and error.code != "UNAVAILABLE":
            self._refusal = error
        else:
            self._complain(f"is cut off from its monitor: {error}. {_UNMONITORED}")
        self._opening = False

    def _complain(self, predicate: str, adds: bool = False) -> None:
        if adds and self.problem is not None:
            self.problem += f" It {predicate}"
        else:
            self.problem = f"run {self._request.spec.name!r} {predicate}"
        if not self._warned:
            self._warned = True
            warn(self.problem)


_sessions: weakref.WeakSet[Session] = weakref.WeakSet()


def _after_fork() -> None:
    # Their threads are gone and their locks may be held. Runs open new sessions in their place.
    for session in _sessions:
        session.active = False
    _sessions.clear()


os.register_at_fork(after_in_child=_after_fork)
