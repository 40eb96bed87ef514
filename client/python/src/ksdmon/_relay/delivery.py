import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Sequence

from ksdmon import _messages as messages
from ksdmon._errors import MonitorError
from ksdmon._relay import wire
from ksdmon._relay.chain_stream import ChainStream
from ksdmon._relay.channel import Channel, DiskFault, is_transient
from ksdmon.v1 import monitor_pb2 as pb

# Proxies let a connection have about 100 streams, and leave further ones waiting.
_CHAINS_PER_CONNECTION = 64
_MOST_BATCH_BYTES = 1 << 20
_BATCH_OVERHEAD_BYTES = 256
_BATCHES_PER_SECOND = 2000  # Over all chains, so that 1,024 walkers do not take a core.
_FIRST_ANSWER_SECONDS = 3.0
_LAST_CHANCE_SECONDS = 1.0
_TICK_SECONDS = 0.1
_PROBE_SECONDS = 1.0
_LISTEN_SECONDS = 0.5
_PROGRESS_SECONDS = 0.25
_LINGER_SECONDS = 1.0  # For the sums of a decided run, once its draws are stored.
_MOST_WARNINGS = 3
# In units of patience. A server that answers may stand still for long while it rebuilds its sums.
_STANDSTILL = 6
_NO_ANSWER = messages.Outage("no answer", answers=False)


class Delivery:
    """One process's share of a run: creates it, streams its chains, and watches the server."""

    def __init__(self, request: messages.Open, tell: Callable[[object], None]) -> None:
        self.name = request.spec.name
        self.incarnation = ""
        self.joins = request.existing == "join"
        self.has_many_chains = request.spec.chains > _CHAINS_PER_CONNECTION
        self.most_batch_bytes = _MOST_BATCH_BYTES
        self._request = request
        self._patience = request.patience
        self._tell = tell
        self._channels: list[Channel] = []
        self._streams: dict[int, ChainStream] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._lost_chains: set[int] = set()
        self._created = asyncio.Event()
        self._without_room: set[int] = set()  # Chains whose draws the server turns away for now.
        self._released_bytes = self._stored_draws = 0  # Not yet told.
        self._owns_stop = False  # A stop of the run is known to be meant for this sampler.
        self._told_stop = False
        self._told_warnings: set[str] = set()
        self._report: pb.Report | None = None
        self._report_asked_at = -math.inf
        self._history: Sequence[pb.HistoryPoint] = ()

        self._heard_at = self._moved_at = self._probed_at = time.monotonic()
        self._trouble = _NO_ANSWER
        self._in_outage = False
        self._finishing = asyncio.Event()
        self._finishing_since = self._deadline = self._stored_at = math.inf
        self._until: messages.Until = "counted"
        self._answered = False

    def add(self, blocks: list[messages.Block]) -> None:
        for chain, count, arrays in blocks:
            if chain in self._lost_chains:
                self._release(sum(map(len, arrays.values())))
            else:
                (self._streams.get(chain) or self._start_stream(chain)).append(count, arrays)

    def finish(self, timeout: float | None, until: messages.Until = "counted") -> None:
        """After `timeout` the sampler gets the latest report, and the draws are still delivered."""
        if self._finishing.is_set():
            return
        self._finishing.set()
        self._until = until
        self._finishing_since = self._moved_at = time.monotonic()
        self._deadline = math.inf if timeout is None else self._finishing_since + timeout
        for stream in self._streams.values():
            stream.close()

    @property
    def is_stopped(self) -> bool:
        return self._told_stop

    def abandon(self) -> None:
        """Nobody wants the report any more. The draws are still delivered."""
        self.finish(None)
        self._answered = True

    def hurry(self) -> None:
        """The process is waiting to exit."""
        self.abandon()
        self._patience = min(self._patience, _LAST_CHANCE_SECONDS)

    async def run(self) -> None:
        """Raises MonitorError if the whole run is refused or lost."""
        jobs = [asyncio.create_task(job) for job in (self._deliver(), self._watch())]
        try:
            done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
            for job in done:
                job.result()
            self._answer(complete=jobs[0] in done, finished=jobs[0] in done)
        finally:
            self.report_released()
            for task in (*jobs, *self._tasks):
                task.cancel()
            await asyncio.gather(*jobs, *self._tasks, return_exceptions=True)
            for channel in self._channels:
                await channel.close()

    def pause_seconds(self) -> float:
        return len(self._streams) / _BATCHES_PER_SECOND

    def acknowledged(self, chain: int, draws: int, size: int) -> None:
        self._owns_stop = True
        # A greeting says nothing of room, so only stored draws end the wait for it.
        if draws or not self._streams[chain].queue.count:
            self._without_room.discard(chain)
        self._heard()
        if draws:
            self._moved_at = time.monotonic()
            self._stored_draws += draws
            self._release(size)

    def found_no_room(self, chain: int, error: MonitorError) -> None:
        self._without_room.add(chain)
        self._trouble = messages.Outage(error.message, answers=True)

    def warned(self, message: str) -> None:
        told = self._told_warnings
        if not self._lost_chains and message not in told and len(told) < _MOST_WARNINGS:
            told.add(message)
            self._tell(messages.ServerWarning(message))

    def stopped(self, outcome: pb.Outcome) -> None:
        if not self._told_stop:
            self._told_stop = True
            self._tell(messages.Stop(wire.outcome(outcome)))

    async def _deliver(self) -> None:
        await self._create()
        await self._finishing.wait()
        await asyncio.gather(*self._tasks)
        reports = [stream.report for stream in self._streams.values() if stream.report]
        if reports and not self._lost_chains and not self.has_many_chains:
            self._take_report(max(reports, key=lambda report: report.draws), time.monotonic())
            with contextlib.suppress(MonitorError):  # For the history.
                await self._probe(_LAST_CHANCE_SECONDS)
            return
        # No stream vouches for the draws of other processes, or those before a refused one.
        stored = 0 if reports and not self._lost_chains else None
        while True:
            if report := await self._probe(self._patience):
                stored = report.draws + report.backlog if stored is None else stored
                if report.draws >= stored:
                    return
            await asyncio.sleep(_TICK_SECONDS)

    async def _create(self) -> None:
        request = pb.CreateRunRequest(spec=wire.spec_message(self._request.spec))
        must_delete = self._request.existing == "replace"
        timeout = min(_FIRST_ANSWER_SECONDS, self._patience)
        while True:
            try:
                if must_delete:
                    await self._delete(timeout)
                    must_delete = False
                response = await self._channel(0).call(request, self.name, timeout)
                break
            except MonitorError as error:
                if not (is_transient(error) or isinstance(error, DiskFault)):
                    raise
                self._trouble = messages.Outage(error.message, isinstance(error, DiskFault))
                self._begin_outage()
            timeout = self._patience
            await asyncio.sleep(2 * _TICK_SECONDS)
        report = response.run.report
        # After an outage the draws may be those of this run's own workers: each chain checks.
        if not (self.joins or self._in_outage) and report.draws + report.backlog:
            raise MonitorError(
                "ALREADY_EXISTS",
                f"run {self.name!r} already has draws on the server: choose another name, delete "
                "it, or create the Run with existing='replace' or existing='join'",
            )
        self.incarnation = response.run.incarnation
        self._owns_stop = self.joins or not report.draws + report.backlog
        if limit := response.max_message_bytes:
            self.most_batch_bytes = min(_MOST_BATCH_BYTES, limit - _BATCH_OVERHEAD_BYTES)
        self._heard()
        self._created.set()
        self._tell(messages.Opened())

    async def _delete(self, timeout: float) -> None:
        try:
            await self._channel(0).call(pb.DeleteRunRequest(name=self.name), self.name, timeout)
        except MonitorError as error:
            if error.code != "NOT_FOUND":
                raise

    def _channel(self, index: int) -> Channel:
        if index == len(self._channels):
            self._channels.append(Channel(self._request.endpoint))
        return self._channels[index]

    def _start_stream(self, chain: int) -> ChainStream:
        channel = self._channel(len(self._streams) // _CHAINS_PER_CONNECTION)
        stream = self._streams[chain] = ChainStream(self, channel, chain)
        self._tasks.add(asyncio.create_task(self._deliver_chain(chain, stream)))
        return stream

    async def _deliver_chain(self, chain: int, stream: ChainStream) -> None:
        await self._created.wait()
        try:
            await stream.deliver()
        except MonitorError as error:
            self._lost_chains.add(chain)
            self._without_room.discard(chain)
            if error.code in ("ABORTED", "FAILED_PRECONDITION"):  # Another sampler is at work.
                self._owns_stop = False
            self._release(stream.queue.drop(stream.queue.count))
            self._tell(messages.Failure(error, whole_run=False))

    async def _watch(self) -> None:
        """Reports outages, and returns when a finish is not worth waiting for any longer."""
        probe: asyncio.Task[object] | None = None
        try:
            while True:
                await asyncio.sleep(_TICK_SECONDS)
                if probe is not None and probe.done():
                    probe.result()
                    probe = None
                now, patience = time.monotonic(), self._patience
                has_draws = self._unstored_draws() > 0
                if self._answered and not has_draws:
                    return
                if not (has_draws or self._finishing.is_set() or self._in_outage):
                    self._heard_at = now
                silent_for = now - self._heard_at
                is_due = silent_for > min(_PROBE_SECONDS, patience / 4)
                if probe is None and self._created.is_set() and (is_due or self._must_ask(now)):
                    probe = asyncio.create_task(self._probe(patience))
                if silent_for > patience:
                    self._begin_outage()
                if self._in_outage and now - self._finishing_since > self._grace():
                    return
                if self._finishing.is_set() and now - self._moved_at > _STANDSTILL * patience:
                    return
                await self._answer_if_due(now)
        finally:
            if probe is not None:
                probe.cancel()

    async def _answer_if_due(self, now: float) -> None:
        """Ends a finish that is out of time, or that need not wait for the sums."""
        if self._answered or not self._finishing.is_set():
            return
        if self._created.is_set() and not self._unstored_draws():
            self._stored_at = min(self._stored_at, now)
        decided = self._told_stop or (
            self._report is not None and self._report.outcome.verdict > pb.VERDICT_RUNNING
        )
        lingers = {"stored": 0.0, "decided": _LINGER_SECONDS if decided else math.inf}
        satisfied = now >= self._stored_at + lingers.get(self._until, math.inf)
        if satisfied or now > self._deadline:
            with contextlib.suppress(MonitorError):
                await self._probe(_LAST_CHANCE_SECONDS)
            self._answer(complete=satisfied, finished=False)

    def _unstored_draws(self) -> int:
        return sum(stream.queue.count for stream in self._streams.values())

    def _must_ask(self, now: float) -> bool:
        if self._finishing.is_set() and not self._answered:
            return now - max(self._probed_at, self._finishing_since) > _PROGRESS_SECONDS
        # A stop comes on any stream. With none, as before the first draw, it is asked for.
        return (
            self._owns_stop
            and not self._told_stop
            and now - self._probed_at > _LISTEN_SECONDS
            and not any(stream.connected for stream in self._streams.values())
        )

    def _grace(self) -> float:
        """How long a finish waits in an outage. Most patience has been spent on it already."""
        return min(_LAST_CHANCE_SECONDS, self._patience)

    async def _probe(self, timeout: float) -> pb.Report | None:
        """Asks for the report, which tells a busy server from an absent one."""
        asked_at = self._probed_at = time.monotonic()
        try:
            request = pb.GetRunRequest(name=self.name)
            response = await self._channel(0).call(request, self.name, timeout)
        except MonitorError as error:
            if not is_transient(error):
                raise
            self._trouble = messages.Outage(error.message, answers=False)
            return None
        if response.run.incarnation != self.incarnation:
            raise MonitorError("FAILED_PRECONDITION", "another run has taken its name")
        self._heard()
        report: pb.Report = response.run.report
        if asked_at < self._report_asked_at:  # A newer one has overtaken it.
            return report
        self._take_report(report, asked_at)
        self._history = response.history
        if self._finishing.is_set() and not self._answered:
            total = report.draws + report.backlog + self._unstored_draws()
            self._tell(messages.Counting(report.draws, total))
        return report

    def _take_report(self, report: pb.Report, asked_at: float) -> None:
        self._report_asked_at = asked_at
        if self._report is None or report.draws != self._report.draws:
            self._moved_at = time.monotonic()
        self._report = report
        if self._owns_stop and report.outcome.stop_cause > pb.STOP_CAUSE_NONE:
            self.stopped(report.outcome)

    def _heard(self) -> None:
        if self._without_room:  # An answer is no comfort while draws are being turned away.
            return
        self._heard_at = time.monotonic()
        self._trouble = _NO_ANSWER
        if self._in_outage:
            self._in_outage = False
            self._tell(messages.Recovered())

    def _begin_outage(self) -> None:
        if not self._in_outage:
            self._in_outage = True
            self._tell(self._trouble)

    def _release(self, size: int) -> None:
        """Reports in bulk, since each message interrupts the sampler."""
        if size and not self._released_bytes:
            asyncio.get_running_loop().call_later(_TICK_SECONDS / 2, self.report_released)
        self._released_bytes += size

    def report_released(self) -> None:
        if self._released_bytes:
            self._tell(messages.Released(self._released_bytes, self._stored_draws))
            self._released_bytes = self._stored_draws = 0

    def _answer(self, complete: bool, finished: bool) -> None:
        if not self._answered:
            self._answered = True
            self.report_released()
            report = None
            if self._report is not None:
                report = wire.report(self._report, self._history, finished=finished)
            self._tell(messages.Finished(report, complete))
