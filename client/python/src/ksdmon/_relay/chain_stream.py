import asyncio
import contextlib
import random
from typing import Any, Protocol

import grpc

from ksdmon._errors import MonitorError
from ksdmon._relay.channel import Channel, is_transient, monitor_error
from ksdmon._relay.draw_queue import DrawQueue
from ksdmon.v1 import monitor_pb2 as pb

_RETRY_SECONDS = 0.1
_MOST_RETRY_SECONDS = 1.0
_MOST_BATCH_DRAWS = 1 << 20
# A server that keeps failing on the same batch is not a broken connection.
_MOST_FAILURES_OF_A_BATCH = 10


class Owner(Protocol):
    """What a stream needs from its run."""

    name: str
    incarnation: str
    joins: bool  # Whether a chain may already have draws.
    has_many_chains: bool  # Too many for each stream to bring the reports of all.
    most_batch_bytes: int

    def pause_seconds(self) -> float: ...
    def acknowledged(self, chain: int, draws: int, size: int) -> None: ...
    def found_no_room(self, chain: int, error: MonitorError) -> None: ...
    def warned(self, message: str) -> None: ...
    def stopped(self, outcome: pb.Outcome) -> None: ...


class ChainStream:
    """Delivers one chain's draws exactly once, over as many connections as that takes.

    One batch is in flight at a time. Draws gather meanwhile, so batches grow with the load, and a
    refusal is known to be about that batch.
    """

    def __init__(self, owner: Owner, channel: Channel, chain: int) -> None:
        self.queue = DrawQueue()
        self.report: pb.Report | None = None
        self.connected = False  # A stop would come on this stream.
        self._owner = owner
        self._channel = channel
        self._chain = chain
        self._wake = asyncio.Event()
        self._closing = False
        self._next_draw: int | None = None  # The index of the queue's first draw.
        self._sent_until = 0  # Over all connections.
        self._credit_until = 0
        self._in_flight = 0
        self._most_draws = _MOST_BATCH_DRAWS
        self._failures = 0

    def append(self, count: int, arrays: dict[str, bytes]) -> None:
        self.queue.append(count, arrays)
        self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()

    async def deliver(self) -> None:
        """Returns once it is closed and its draws are in the report. Raises MonitorError."""
        delay = _RETRY_SECONDS
        while self.report is None:
            before = self._next_draw
            try:
                await self._converse()
            except MonitorError as error:
                if error.code == "INVALID_ARGUMENT" and self._in_flight > 1:
                    # Narrow down on the bad draw, so that the good ones before it stand.
                    self._most_draws = self._in_flight // 2
                    continue
                if error.code == "RESOURCE_EXHAUSTED":
                    self._owner.found_no_room(self._chain, error)
                else:
                    self._failures += self._in_flight > 0 and error.code != "UNAVAILABLE"
                    if not is_transient(error) or self._failures > _MOST_FAILURES_OF_A_BATCH:
                        raise
            if self.report is None:
                progressed = self._next_draw != before
                delay = _RETRY_SECONDS if progressed else min(2 * delay, _MOST_RETRY_SECONDS)
                await asyncio.sleep(delay * random.uniform(0.5, 1))

    async def _converse(self) -> None:
        self._in_flight = self._credit_until = 0
        call = self._channel.stream_chain(self._owner.name)
        writer = asyncio.create_task(self._write(call))
        try:
            while (response := await call.read()) is not grpc.aio.EOF:
                match response.WhichOneof("message"):
                    case "progress":
                        self._progress(response.progress)
                    case "stop":
                        self._owner.stopped(response.stop)
                    case "report":
                        self.report = response.report
        except grpc.aio.AioRpcError as error:
            raise monitor_error(error) from None
        finally:
            self.connected = False
            writer.cancel()
            call.cancel()

    async def _write(self, call: Any) -> None:
        opening = pb.StreamChainRequest.Open(
            run=self._owner.name,
            chain=self._chain,
            incarnation=self._owner.incarnation,
            brief_report=self._owner.has_many_chains,
        )
        # The reader learns why a call has ended.
        with contextlib.suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            await call.write(pb.StreamChainRequest(open=opening))
            while self.queue.count or not self._closing:
                if (batch := self._next_batch()) is None:
                    self._wake.clear()
                    await self._wake.wait()
                    continue
                await call.write(pb.StreamChainRequest(batch=batch))
                if self.queue.count <= self._in_flight and not self._closing:
                    await asyncio.sleep(self._owner.pause_seconds())
            await call.done_writing()

    def _next_batch(self) -> pb.DrawBatch | None:
        first = self._next_draw
        if first is None or first >= self._credit_until or self._in_flight or not self.queue.count:
            return None
        most_draws = min(self._credit_until - first, self._most_draws)
        count, arrays = self.queue.front(most_draws, self._owner.most_batch_bytes)
        self._in_flight = count
        self._sent_until = max(self._sent_until, first + count)
        return pb.DrawBatch(first_draw=first, count=count, **arrays)

    def _progress(self, progress: pb.StreamChainResponse.Progress) -> None:
        stored = progress.next_draw
        if self._next_draw is None:
            if stored and not self._owner.joins:
                raise self._conflict(f"already has {stored} draws from an earlier sampler")
            self._next_draw = self._sent_until = stored
        if stored < self._next_draw:
            raise self._conflict(f"had {self._next_draw} draws stored, and now has only {stored}")
        if stored > self._sent_until:
            raise self._conflict("has draws from another sampler")
        acknowledged = stored - self._next_draw
        if acknowledged:
            self._failures = 0
        self._next_draw = stored
        self._credit_until = progress.credit_until
        self._in_flight = max(0, self._in_flight - acknowledged)
        self.connected = True
        self._owner.acknowledged(self._chain, acknowledged, self.queue.drop(acknowledged))
        if progress.HasField("warning"):
            self._owner.warned(progress.warning.message)
        self._wake.set()

    def _conflict(self, predicate: str) -> MonitorError:
        return MonitorError("FAILED_PRECONDITION", f"chain {self._chain} {predicate}")
