import asyncio
import contextlib
import functools
import os
import pickle
import socket
import time
from collections.abc import Awaitable

from ksdmon import _messages as messages
from ksdmon._errors import MonitorError
from ksdmon._relay import calls
from ksdmon._relay.delivery import Delivery

# After a stop the verdict is in hand, and the last draws matter less.
_DRAIN_SECONDS_AFTER_STOP = 5.0


class Relay:
    """Serves one sampler's process until that closes the socket."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._deliveries: dict[int, Delivery] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def receive(self, key: int, message: object) -> None:
        match message:
            case messages.Call():
                self._start(key, self._answer(key, message))
            case messages.Open():
                self._deliveries[key] = Delivery(message, functools.partial(self._tell, key))
                self._start(key, self._deliveries[key].run())
            case messages.Draws(blocks) if key in self._deliveries:
                self._deliveries[key].add(blocks)
            case messages.Finish(timeout, until) if key in self._deliveries:
                self._deliveries[key].finish(timeout, until)
            case messages.Abandon() if key in self._deliveries:
                self._deliveries[key].abandon()

    async def drain(self) -> None:
        """The sampler has exited, perhaps by a crash. Its last draws are still worth storing."""
        for delivery in self._deliveries.values():
            delivery.hurry()
        began = time.monotonic()
        while deliveries := self._deliveries.values():
            stopped = all(delivery.is_stopped for delivery in deliveries)
            limit = _DRAIN_SECONDS_AFTER_STOP if stopped else messages.DRAIN_SECONDS
            if time.monotonic() - began > limit:
                break
            await asyncio.wait(self._tasks, timeout=0.1)
        for delivery in self._deliveries.values():
            delivery.report_released()

    async def _answer(self, key: int, call: messages.Call) -> None:
        self._tell(key, messages.Reply(await calls.answer(call)))

    def _start(self, key: int, job: Awaitable[None]) -> None:
        task = asyncio.create_task(self._guard(key, job))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _guard(self, key: int, job: Awaitable[None]) -> None:
        try:
            await job
        except MonitorError as error:
            self._tell(key, messages.Failure(error))
        except Exception as error:  # The sampler must hear of anything that ends a job.
            self._tell(key, messages.Failure(MonitorError("INTERNAL", repr(error))))
        finally:
            if self._deliveries.pop(key, None):
                self._tell(key, messages.Ended())

    def _tell(self, key: int, message: object) -> None:
        if not self._writer.is_closing():
            self._writer.write(messages.frame(key, message))


async def _serve(descriptor: int) -> None:
    reader, writer = await asyncio.open_connection(sock=socket.socket(fileno=descriptor))
    relay = Relay(writer)
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            header = await reader.readexactly(messages.FRAME_HEADER.size)
            (size,) = messages.FRAME_HEADER.unpack(header)
            relay.receive(*pickle.loads(await reader.readexactly(size)))
    await relay.drain()
    os._exit(0)  # grpcio's teardown is slow and noisy, and the sampler's process waits for it.


def main(descriptor: int) -> None:
    asyncio.run(_serve(descriptor))
